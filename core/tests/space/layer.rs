//! Layers and their passes, against a map that is swept one cell at a time.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tierra_core::space::{
    Cell, Colouring, Face, Grid, GridError, Layer, Offset, ReadAround, RedBlack, WriteAround,
};

type Model = BTreeMap<Cell, u32>;

fn grids() -> [Grid; 5] {
    [
        Grid::flat([0.0; 2], [37.0, 29.0], 1.0),
        Grid::flat_xz([0.0; 2], [32.0, 19.0], 1.0),
        Grid::new([0.0; 3], [14.0, 9.0, 13.0], 1.0),
        Grid::new([0.0; 3], [1.0, 20.0, 30.0], 1.0),
        Grid::flat([0.0; 2], [50.0, 1.0], 1.0),
    ]
    .map(Result::unwrap)
}

/// The cells of the grid that touch `cell` and are at most `steps` face steps away.
fn around(grid: &Grid, cell: Cell, steps: u32) -> Vec<Cell> {
    let span = |at: u32, axis: usize| at.saturating_sub(1)..(at + 2).min(grid.size()[axis]);
    let cube = span(cell.x, 0).flat_map(|x| {
        span(cell.y, 1).flat_map(move |y| span(cell.z, 2).map(move |z| Cell::new(x, y, z)))
    });
    let far = |it: &Cell| it.x.abs_diff(cell.x) + it.y.abs_diff(cell.y) + it.z.abs_diff(cell.z);
    cube.filter(|other| (1..=steps).contains(&far(other)))
        .collect()
}

fn scatter(grid: &Grid, layer: &mut Layer<u32>, model: &mut Model, rng: &mut Rng) {
    for _ in 0..6 {
        let [x, y, z] = grid.size().map(|size| rng.u32(..size));
        let (cell, value) = (Cell::new(x, y, z), rng.u32(..100));
        assert_eq!(layer.get(cell), model.get(&cell));
        assert_eq!(layer.insert(cell, value), Ok(model.insert(cell, value)));
    }
    let cut = rng.u32(..grid.size()[0].max(grid.size()[2]));
    for cell in Vec::from_iter(
        model
            .keys()
            .copied()
            .filter(|cell| cell.x.max(cell.z) > cut + 4),
    ) {
        assert_eq!(layer.remove(cell), model.remove(&cell));
    }
}

fn next(own: Option<u32>, sum: u32) -> Option<u32> {
    Some((own.unwrap_or(5) * 7 + sum) % 101).filter(|value| value % 4 != 0)
}

fn check_reads<C: Colouring>(colouring: C, steps: u32, phase: fn(Cell) -> [u32; 3]) {
    for grid in grids() {
        let (mut layer, mut model, mut rng) = (Layer::new(&grid), Model::new(), Rng::with_seed(2));
        for round in 0..12 {
            scatter(&grid, &mut layer, &mut model, &mut rng);
            let mut cells: BTreeSet<_> = model.keys().copied().collect();
            let work = |site: &mut tierra_core::space::Site<'_, u32, C>| {
                assert_eq!(
                    site.directions().count(),
                    around(&grid, site.cell(), steps).len()
                );
                let sum = site
                    .directions()
                    .filter_map(|way| site.neighbour(way))
                    .sum();
                *site.value_mut() = next(site.value().copied(), sum);
            };
            if round % 4 == 3 {
                layer.pass(colouring, work);
            } else {
                layer.pass_with_fringe(colouring, work);
                cells.extend(model.keys().flat_map(|&cell| around(&grid, cell, steps)));
            }
            let mut cells = Vec::from_iter(cells);
            cells.sort_by_key(|&cell| phase(cell));
            for cell in cells {
                let sum = around(&grid, cell, steps)
                    .iter()
                    .filter_map(|it| model.get(it))
                    .sum();
                let value = next(model.remove(&cell), sum);
                model.extend(value.map(|value| (cell, value)));
            }
            assert_eq!(
                Model::from_iter(layer.iter().map(|(cell, &it)| (cell, it))),
                model
            );
        }
    }
}

#[test]
fn every_colouring_reads_as_a_serial_sweep_does() {
    check_reads(RedBlack, 1, |cell| [(cell.x + cell.y + cell.z) % 2; 3]);
    check_reads(ReadAround, 3, |cell| [cell.z % 2, cell.y % 2, cell.x % 2]);
    check_reads(WriteAround, 3, |cell| [cell.z % 3, cell.y % 3, cell.x % 3]);
}

#[test]
fn writes_into_neighbours_match_a_serial_sweep() {
    for grid in grids() {
        let (mut layer, mut model, mut rng) = (Layer::new(&grid), Model::new(), Rng::with_seed(8));
        for _ in 0..8 {
            scatter(&grid, &mut layer, &mut model, &mut rng);
            layer.pass(WriteAround, |site| {
                let own = site.value_mut().take().unwrap_or(0);
                for way in site.directions() {
                    let other = site.neighbour_mut(way).unwrap();
                    *other = next(*other, own);
                }
            });
            let mut cells = Vec::from_iter(model.keys().copied());
            cells.sort_by_key(|cell| [cell.z % 3, cell.y % 3, cell.x % 3]);
            for cell in cells {
                let own = model.remove(&cell).unwrap_or(0);
                for other in around(&grid, cell, 3) {
                    let value = next(model.remove(&other), own);
                    model.extend(value.map(|value| (other, value)));
                }
            }
            assert_eq!(
                Model::from_iter(layer.iter().map(|(cell, &it)| (cell, it))),
                model
            );
        }
    }
}

#[test]
fn nothing_lies_beyond_the_grid() {
    let size = Grid::MAX_CELLS_PER_AXIS - 3;
    let grid = Grid::flat([0.0; 2], [size.into(); 2], 1.0).unwrap();
    let (mut layer, beyond) = (Layer::new(&grid), Cell::new(size, 0, 0));
    layer.insert(Cell::new(size - 1, 0, 0), 1).unwrap();
    assert!(matches!(
        layer.insert(beyond, 1),
        Err(GridError::NoSuchCell { .. })
    ));
    assert_eq!(layer.get(Cell::new(size - 1, 0, 1)), None);
    layer.pass(WriteAround, |site| {
        for way in [Face::PosX, Face::NegY, Face::PosZ, Face::NegZ] {
            assert!(site.neighbour(way).is_none() && site.neighbour_mut(way).is_none());
        }
    });
    layer.pass_with_fringe(ReadAround, |site| *site.value_mut() = Some(2));
    assert_eq!((layer.iter().count(), layer.remove(beyond)), (4, None));
    assert_eq!((Offset::new(2, 0, 0), Offset::new(0, 0, 0)), (None, None));
}

#[cfg(feature = "serde")]
#[test]
fn a_layer_is_saved_with_its_grid_and_checked_on_the_way_back() {
    use tierra_core::save::{from_bytes, to_bytes};

    let grid = Grid::flat([0.0; 2], [40.0; 2], 1.0).unwrap();
    let (a, b) = (Cell::new(7, 8, 0), Cell::new(39, 0, 0));
    let mut layer = Layer::new(&grid);
    layer.insert(a, 5u8).unwrap();
    layer.insert(b, 9).unwrap();
    let back: Layer<u8> = from_bytes("scent", &to_bytes("scent", &layer).unwrap()).unwrap();
    assert_eq!(back.grid(), &grid);
    assert_eq!(Vec::from_iter(back.iter()), Vec::from_iter(layer.iter()));

    let accepts = |second: Cell| {
        let bytes = to_bytes("scent", &(&grid, vec![(a, 1u8), (second, 2)])).unwrap();
        from_bytes::<Layer<u8>>("scent", &bytes).is_ok()
    };
    assert_eq!(
        [b, a, Cell::new(40, 0, 0)].map(accepts),
        [true, false, false]
    );
}

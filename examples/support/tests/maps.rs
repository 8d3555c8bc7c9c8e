//! The map and scenario reader, and the generated town.

use std::collections::HashSet;

use tierra_support::movingai::{Fault, Map, Scenario, parse_scenarios};
use tierra_support::town;

const MAP: &str = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n";

fn expected() -> Map {
    Map::from_fn(4, 2, |x, y| (y == 0) == (x < 3))
}

fn fault(text: &str) -> (usize, Fault) {
    let error = Map::parse(text.as_bytes()).unwrap_err();
    (error.line, error.fault)
}

#[test]
fn maps_are_read_as_editors_save_them() {
    let marked = format!("\u{feff}{MAP}");
    let files: [Vec<u8>; 11] = [
        MAP.into(),
        MAP.trim_end().into(),
        MAP.replace('S', "E").into(),
        MAP.replace('\n', "\r\n").into(),
        MAP.replace('\n', "\r").into(),
        MAP.replace('\n', " \t\n\n").into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "WIDTH\t4\nType Octile\nHeight  2\nMAP\n.GS@\nOTW.".into(),
        "map\nwidth 4\nheight 2\ntype octile\n.GS@\nOTW.".into(),
    ];
    for file in files {
        assert_eq!(Map::parse(&file), Ok(expected()), "{file:?}");
    }
}

#[test]
fn a_faulty_map_is_refused_with_its_line() {
    let with = |from, to| fault(&MAP.replace(from, to));
    assert_eq!(
        with(".GS@", ".GS"),
        (
            5,
            Fault::RowLength {
                expected: 4,
                found: 3
            }
        )
    );
    assert_eq!(
        with("OTW.", "OTW.."),
        (
            6,
            Fault::RowLength {
                expected: 4,
                found: 5
            }
        )
    );
    assert_eq!(
        with("OTW.\n", ""),
        (
            6,
            Fault::MissingRows {
                expected: 2,
                found: 1
            }
        )
    );
    assert_eq!(with("OTW.", "OTW.\n...."), (7, Fault::ExtraRow(2)));
    assert_eq!(
        with("OTW.", "O#W."),
        (
            6,
            Fault::UnknownTile {
                letter: '#',
                column: 2
            }
        )
    );
    assert_eq!(with("map\n", ""), (4, Fault::MissingHeader("map")));
    assert_eq!(with("width 4\n", ""), (4, Fault::MissingHeader("width")));
    assert_eq!(
        with("width", "height"),
        (3, Fault::RepeatedHeader("height"))
    );
    assert_eq!(
        with("width 4", "width 0"),
        (
            3,
            Fault::BadSize {
                width: 0,
                height: 2
            }
        )
    );
    assert!(matches!(
        with("width 4", "width -4"),
        (3, Fault::BadNumber { .. })
    ));
    assert!(matches!(
        with("4", "18446744073709551615"),
        (3, Fault::BadSize { .. })
    ));
    assert_eq!(fault(""), (1, Fault::MissingHeader("width")));
}

#[test]
fn scenarios_take_any_separator_name_and_precision() {
    let row = Scenario {
        start: [0, 0],
        goal: [3, 1],
        length: 3.5,
    };
    for text in [
        "version 1\n0\ta.map\t4\t2\t0\t0\t3\t1\t3.50000000\n",
        "\u{feff}Version 1.0\r\n\r\n0 /my maps/a.map 4 2 0 0 3 1 3.50 ",
    ] {
        assert_eq!(parse_scenarios(text.as_bytes(), &expected()), Ok(vec![row]));
    }
}

#[test]
fn a_faulty_scenario_is_refused_with_its_line() {
    let fault = |row: &str| {
        let text = format!("version 1\n\n{row}");
        let error = parse_scenarios(text.as_bytes(), &expected()).unwrap_err();
        assert_eq!(error.line, 3);
        error.fault
    };
    assert_eq!(
        fault("0 a 5 2 0 0 1 1 1"),
        Fault::OtherMap {
            scenario: [5, 2],
            map: [4, 2]
        }
    );
    assert_eq!(fault("0 a 4 2 0 0 4 1 1"), Fault::OutsideMap([4, 1]));
    assert_eq!(fault("0 a 4 2 0 0 1 1"), Fault::FieldCount(8));
    assert!(matches!(
        fault("0 a 4 2 0 0 1 1 NaN"),
        Fault::BadNumber { .. }
    ));
    let error = parse_scenarios(b"version 2\n", &expected()).unwrap_err();
    assert_eq!(error.fault, Fault::BadVersion("version 2".into()));
}

#[test]
fn a_town_of_any_size_is_connected_and_repeatable() {
    for seed in 0..60 {
        let (width, height) = (1 + seed as u32 * 3, 1 + seed as u32 * 37 % 150);
        let map = town(width, height, seed);
        assert_eq!(map, town(width, height, seed));
        let mut left: HashSet<[i32; 2]> = map.open_tiles().collect();
        assert!(left.len() * 2 > (width * height) as usize);
        let mut stack = vec![[0, 0]];
        while let Some([x, y]) = stack.pop() {
            if left.remove(&[x, y]) {
                stack.extend([[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]]);
            }
        }
        assert!(left.is_empty(), "seed {seed}");
    }
    assert_ne!(town(128, 128, 1), town(128, 128, 2));
}

//! Datagrams written bit by bit from the manual's description, against those that senders make.

use tierra_core::delta::{
    Collector, EntityReceiver, EntitySender, FrameError, Packing, TileReceiver, TileSender,
};
use tierra_core::tile::{Schema, Shape, World, schema};

use super::link::sealed;
use super::server::Server;

/// Bits in the order of the stream.
#[derive(Clone, Default)]
pub struct Bits(Vec<bool>);

impl Bits {
    pub fn of_kind(kind: u64) -> Self {
        Self::default().bits(0x10 | kind, 8)
    }

    pub fn bits(mut self, value: u64, count: u32) -> Self {
        self.0.extend((0..count).map(|bit| value >> bit & 1 == 1));
        self
    }

    pub fn number(self, value: u64) -> Self {
        match value >> 7 {
            0 => self.bits(value, 8),
            rest => self.bits(value | 0x80, 8).number(rest),
        }
    }

    pub fn numbers(self, values: &[u64]) -> Self {
        values.iter().fold(self, |bits, &it| bits.number(it))
    }

    pub fn column(self, order: u32, values: &[u64]) -> Self {
        values
            .iter()
            .fold(self.bits(order.into(), 6), |bits, &value| {
                match value.checked_ilog2().filter(|&highest| highest >= order) {
                    None => bits.bits(1, 1).bits(value, order),
                    Some(highest) => bits
                        .bits(0, highest + 1 - order)
                        .bits(1, 1)
                        .bits(value, highest),
                }
            })
    }

    pub fn zeros(self) -> Self {
        self.bits(63, 6)
    }

    pub fn padded(mut self) -> Self {
        self.0.resize(self.0.len().next_multiple_of(8), false);
        self
    }

    pub fn datagram(self) -> Vec<u8> {
        let byte = |bits: &[bool]| {
            bits.iter()
                .rev()
                .fold(0, |byte, &bit| byte << 1 | u8::from(bit))
        };
        sealed(&Vec::from_iter(self.0.chunks(8).map(byte)))
    }
}

fn digest(entities: &[[u64; 4]]) -> u64 {
    const K: u64 = 0x9e37_79b9_7f4a_7c15;
    let hash = |words: &[u64; 4]| {
        words
            .iter()
            .fold(K, |h, w| (h ^ w).wrapping_mul(K).rotate_left(32))
    };
    entities.iter().map(hash).fold(0, u64::wrapping_add)
}

#[test]
fn entity_datagrams_are_as_the_manual_says() {
    let (mut server, packing) = (Server::new(), Packing::new().step(0.5).unwrap());
    let [a, b] = [[1.0, 0.0, 0.0], [-0.5, 0.0, 0.0]].map(|at| server.spawn(at));
    let mut sender = EntitySender::new(server.reader([0.0; 2], 50.0), packing);
    let mut receiver = EntityReceiver::new(packing);
    server.tick();
    let header = Bits::of_kind(0)
        .numbers(&[1, 1, 1])
        .bits(0.5_f64.to_bits(), 64)
        .bits(1, 1);
    // They stand at 2 and -1 steps, so the offsets are 2 and -3.
    let placed = header
        .number(0)
        .number(2)
        .column(0, &[0, 0])
        .column(2, &[4, 5])
        .zeros()
        .zeros();
    let first = placed.numbers(&[0, 0]).datagram();
    assert_eq!(sender.pack().unwrap(), first);
    receiver.receive(&first).unwrap();
    sender.acknowledge(&receiver.acknowledgement()).unwrap();

    // The second frame, which is lost, shows an entity that has gone by the third.
    let passer = server.spawn([0.0; 3]);
    server.tick();
    sender.pack().unwrap();
    [a, passer].into_iter().for_each(|id| server.despawn(id));
    server.put(b, [-0.5, -8.0, 0.0]);
    server.tick();
    let base = digest(&[[0, 2, 0, 0], [1, u64::MAX, 0, 0]]);
    let header = Bits::of_kind(0)
        .numbers(&[3, 2, 3])
        .bits(base, 32)
        .bits(1, 1);
    let moved = header
        .number(1)
        .column(0, &[1])
        .zeros()
        .column(4, &[31])
        .zeros();
    let gone = moved
        .number(0)
        .number(1)
        .column(0, &[0])
        .number(1)
        .column(1, &[2]);
    let third = gone.datagram();
    assert_eq!(sender.pack().unwrap(), third);
    receiver.receive(&third).unwrap();
    assert_eq!(
        Vec::from_iter(receiver.replica().iter()),
        [(b, [-0.5, -8.0, 0.0])]
    );
    assert_eq!(
        receiver.acknowledgement(),
        Bits::of_kind(1).numbers(&[3, 0b1]).datagram()
    );

    let later_layout = Bits::default().bits(0x20, 8).datagram();
    assert_eq!(receiver.receive(&later_layout), Err(FrameError::Layout(2)));
}

#[test]
fn tile_datagrams_are_as_the_manual_says() {
    schema! { struct Floor { Soil: u8 } }
    let (shape, packing) = (Shape::flat([4, 2], [4, 2]).unwrap(), Packing::new());
    let (mut world, mut collector) = (World::<Floor>::dense(shape).unwrap(), Collector::new());
    let mut sender = TileSender::new(collector.reader(None), packing).unwrap();
    world.set::<Soil>([2, 0], 9).unwrap();
    collector.publish(&world).unwrap();

    let whole = [0, 3, 0, 1, 0, 0];
    let snapshot = Bits::of_kind(2)
        .number(0)
        .bits(0, 3)
        .bits(Floor::FINGERPRINT, 64);
    let snapshot = snapshot.numbers(&whole).numbers(&[4, 2, 1]).padded();
    let write = snapshot.bits(3, 3).number(0).numbers(&whole).number(3);
    let runs = write
        .bits(0, 1)
        .bits(0, 8)
        .bits(0, 1)
        .bits(9, 8)
        .bits(1, 1)
        .column(0, &[1, 0, 4]);
    let datagram = runs.padded().bits(4, 3).number(1).datagram();
    assert_eq!(sender.pack().unwrap(), datagram);
    let mut receiver = TileReceiver::<Floor>::new(shape, 1 << 16, packing).unwrap();
    receiver.receive(&datagram).unwrap();
    assert_eq!(
        receiver.acknowledgement(),
        Bits::of_kind(3).number(3).datagram()
    );
}

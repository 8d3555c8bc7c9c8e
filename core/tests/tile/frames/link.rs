//! A link that loses, delays and doubles, and a forger of checksums.

use fastrand::Rng;

/// One direction of a connection.
pub struct Link {
    rng: Rng,
    /// The share of datagrams that it loses, and of the rest that it doubles.
    pub loss: f64,
    /// Each takes a number of ticks from this range.
    delays: std::ops::RangeInclusive<u32>,
    on_the_way: Vec<(u32, Vec<u8>)>,
}

impl Link {
    pub fn new(seed: u64, loss: f64, delays: std::ops::RangeInclusive<u32>) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            loss,
            delays,
            on_the_way: Vec::new(),
        }
    }

    /// Takes this tick's datagram, and returns those that arrive in it.
    pub fn carry(&mut self, datagram: Option<&[u8]>) -> Vec<Vec<u8>> {
        if let Some(datagram) = datagram.filter(|_| self.rng.f64() >= self.loss) {
            for _ in 0..=usize::from(self.rng.f64() < self.loss) {
                let delay = self.rng.u32(self.delays.clone());
                self.on_the_way.push((delay, datagram.to_vec()));
            }
        }
        let arrived = self.on_the_way.extract_if(.., |it| it.0 == 0);
        let arrived = arrived.map(|it| it.1).collect();
        self.on_the_way.iter_mut().for_each(|it| it.0 -= 1);
        arrived
    }
}

/// `contents` with the checksum of session 0.
pub fn sealed(contents: &[u8]) -> Vec<u8> {
    let checksum = crc32fast::hash(&[&[0; 8], contents].concat());
    [contents, &checksum.to_le_bytes()].concat()
}

//! Counts of tiles by cost, from which a search learns the cheapest.

/// How many passable tiles there are of each cost.
#[derive(Debug)]
pub(in crate::path) struct Census {
    pub passable: u64,
    /// Empty when every tile costs 1.
    by_cost: Vec<u32>,
}

impl Census {
    pub fn new(weighted: bool) -> Self {
        Self {
            passable: 0,
            by_cost: vec![0; usize::from(weighted)],
        }
    }

    pub fn is_weighted(&self) -> bool {
        !self.by_cost.is_empty()
    }

    pub fn add(&mut self, costs: &[u16]) {
        self.passable += costs.iter().filter(|&&cost| cost != 0).count() as u64;
        if !self.by_cost.is_empty() {
            let dearest = costs.iter().copied().max().map_or(0, usize::from);
            self.by_cost.resize(self.by_cost.len().max(dearest + 1), 0);
            for &cost in costs {
                self.by_cost[usize::from(cost)] += u32::from(cost != 0);
            }
        }
    }

    pub fn remove(&mut self, costs: &[u16]) {
        let passable = costs.iter().filter(|&&cost| cost != 0).count() as u64;
        self.passable -= passable;
        if passable > 0 && !self.by_cost.is_empty() {
            for &cost in costs {
                self.by_cost[usize::from(cost)] -= u32::from(cost != 0);
            }
        }
    }

    pub fn cheapest(&self) -> u64 {
        self.by_cost
            .iter()
            .position(|&count| count > 0)
            .unwrap_or(1) as u64
    }

    /// The median cost of a passable tile.
    pub fn median(&self) -> u16 {
        let mut below = 0;
        let is_past_half = |&count: &u32| {
            below += u64::from(count);
            2 * below > self.passable
        };
        self.by_cost.iter().position(is_past_half).unwrap_or(1) as u16
    }

    pub fn bytes(&self) -> usize {
        self.by_cost.capacity() * size_of::<u32>()
    }
}

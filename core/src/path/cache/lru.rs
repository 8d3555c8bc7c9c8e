//! The eviction policy that both caches share.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashMap;

use super::CacheStats;

#[derive(Debug)]
struct Entry<V> {
    value: V,
    bytes: usize,
    used: u64,
    /// The value of `used` under which it is in `Lru::order`. A hit does not move it there.
    queued: u64,
}

/// A least-recently-used map with a byte budget.
#[derive(Debug)]
pub(super) struct Lru<K, V> {
    entries: HashMap<K, Box<Entry<V>>>,
    order: BTreeMap<u64, K>,
    budget: usize,
    clock: u64,
    stats: CacheStats,
}

impl<K: Clone + Eq + Hash, V> Lru<K, V> {
    /// Both maps hold the key, and may be well under half full.
    const OVERHEAD: usize = size_of::<Entry<V>>() + 5 * size_of::<(K, u64)>();

    pub fn new(budget: usize) -> Self {
        Self {
            entries: HashMap::default(),
            order: BTreeMap::new(),
            budget,
            clock: 0,
            stats: CacheStats::default(),
        }
    }

    /// Succeeds if there is an entry that is still good. A bad one is taken out and handed back.
    pub fn check(
        &mut self,
        key: &K,
        is_good: impl FnOnce(&mut V) -> bool,
    ) -> Result<(), Option<V>> {
        self.clock += 1;
        if let Some(entry) = self.entries.get_mut(key) {
            if is_good(&mut entry.value) {
                entry.used = self.clock;
                self.stats.hits += 1;
                return Ok(());
            }
            self.order.remove(&entry.queued);
            self.stats.bytes -= entry.bytes;
        }
        self.stats.misses += 1;
        Err(self.entries.remove(key).map(|entry| entry.value))
    }

    /// Adds the entry that `check` just missed, or hands it back if it can never fit.
    pub fn insert(&mut self, key: K, value: V, bytes: usize) -> Option<V> {
        let bytes = bytes + Self::OVERHEAD;
        let Some(room) = self.budget.checked_sub(bytes) else {
            return Some(value);
        };
        while self.stats.bytes > room
            && let Some((queued, oldest)) = self.order.pop_first()
        {
            match self.entries.get_mut(&oldest) {
                Some(entry) if entry.used != queued => {
                    entry.queued = entry.used;
                    self.order.insert(entry.used, oldest);
                }
                _ => {
                    self.stats.bytes -= self.entries.remove(&oldest).map_or(0, |entry| entry.bytes)
                }
            }
        }
        self.stats.bytes += bytes;
        self.order.insert(self.clock, key.clone());
        self.entries.insert(
            key,
            Box::new(Entry {
                value,
                bytes,
                used: self.clock,
                queued: self.clock,
            }),
        );
        None
    }

    /// The value of an entry that `check` or `insert` has just confirmed.
    pub fn get(&self, key: &K) -> &V {
        &self.entries[key].value
    }

    pub fn stats(&self) -> CacheStats {
        CacheStats {
            entries: self.entries.len(),
            ..self.stats
        }
    }

    pub fn clear(&mut self) {
        self.entries = HashMap::default();
        self.order.clear();
        self.stats.bytes = 0;
    }
}

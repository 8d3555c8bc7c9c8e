//! How a search holds its [`RoughMap`]: alone, or beside searches on other threads.

use std::ops::Deref;

use super::map::{RoughMap, Spent};
use super::meter::Meter;
use crate::path::NavMap;
use crate::path::topology::Pos;

pub(super) enum Access<'a> {
    /// The search prepares what it needs.
    Sole(&'a mut RoughMap),
    /// The search only reads, and stops at a cluster that is not ready.
    Shared(&'a RoughMap),
}

impl Access<'_> {
    #[inline(always)]
    pub fn sole(&mut self) -> Option<&mut RoughMap> {
        match self {
            Self::Sole(rough) => Some(rough),
            Self::Shared(_) => None,
        }
    }

    /// The place of a cluster, once it is ready. It has none if none of its tiles is passable.
    #[inline(always)]
    pub fn ready(
        &mut self,
        map: &NavMap,
        cell: Pos,
        meter: &mut Meter,
    ) -> Result<Option<usize>, Spent> {
        loop {
            match self.clusters.find(cell) {
                Some(place) if self.clusters.list[place].is_ready() => return Ok(Some(place)),
                _ if meter.is_spent() => return Err(Spent),
                _ => {}
            }
            if !self.sole().ok_or(Spent)?.build(map, cell, meter) {
                return Ok(None);
            }
        }
    }
}

impl Deref for Access<'_> {
    type Target = RoughMap;

    #[inline(always)]
    fn deref(&self) -> &RoughMap {
        match self {
            Self::Sole(rough) => rough,
            Self::Shared(rough) => rough,
        }
    }
}

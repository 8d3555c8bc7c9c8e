//! The agents that are more than one tile of the ground among friends. Others cost nothing here.

use crate::agent::bearing::Bearing;
use crate::ids::AgentIndex;
use crate::util::{IdSet, IdVec};

#[derive(Clone, Debug, Default)]
pub(in crate::agent) struct Bearings {
    /// It ends with the last row that was ever anything but plain.
    rows: IdVec<AgentIndex, Bearing>,
    /// Those that are large, or whose bearing is not plain.
    special: IdSet<AgentIndex>,
    /// Those that are not on the first team.
    teamed: IdSet<AgentIndex>,
    irregular: IdSet<AgentIndex>,
    /// The mirrors of other shards' agents that are under way. They have no route here, and yet do
    /// not count as resting. Every exchange sets it afresh, so it is not saved.
    pub passing: IdSet<AgentIndex>,
    /// Those of them that cannot be pushed, because their shard has no room to spare around them.
    pub packed: IdSet<AgentIndex>,
}

impl Bearings {
    #[inline]
    pub fn of(&self, agent: AgentIndex) -> Bearing {
        self.rows.get(agent).copied().unwrap_or(Bearing::PLAIN)
    }

    /// Whether every agent is plain, so that all meet each other on equal terms.
    #[inline(always)]
    pub fn are_plain(&self) -> bool {
        self.special.len() == 0
    }

    #[inline(always)]
    pub fn has_teams(&self) -> bool {
        self.teamed.len() > 0
    }

    /// The agents that do not have exactly one tile to themselves: they are large, or on a shared
    /// layer. The mover's tight loop and its chains of pushes leave them out.
    #[inline(always)]
    pub fn irregular(&self) -> &IdSet<AgentIndex> {
        &self.irregular
    }

    pub fn set(&mut self, agent: AgentIndex, bearing: Bearing, is_large: bool) {
        if self.of(agent) != bearing {
            *self.rows.grow_to(agent, Bearing::PLAIN) = bearing;
        }
        for (set, is_member) in [
            (&mut self.special, is_large || bearing != Bearing::PLAIN),
            (&mut self.teamed, bearing.team != 0),
            (&mut self.irregular, is_large || bearing.layer.is_shared()),
        ] {
            set.set(agent, is_member);
        }
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes() + self.special.bytes() + self.teamed.bytes() + self.irregular.bytes()
    }
}

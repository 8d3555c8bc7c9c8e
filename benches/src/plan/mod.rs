//! The agents' planner under load: how soon a crowd sets out, how good its routes are, and what
//! edits cost.

mod bounds;
mod edits;
mod rush;
mod worst;

pub use edits::{edits, hitch};
pub use rush::{Start, Stretch, start, stretch};
use tierra::prelude::*;

use crate::agent::Site;
use crate::agent::window::AGENTS;
use crate::board::Board;

/// The walks of `plan.stretch` that are compared with an exact distance field, which takes a pass
/// over the map for each.
const SAMPLE: usize = 500;

/// Prints the `plan` rows that were asked for.
pub fn rows(board: &mut Board) {
    board.map_row("plan.start", |folder| {
        let site = Site::berlin(&folder, 1).with_terrain();
        start(site, AGENTS, AgentSettings::new()).figure()
    });
    board.map_row("plan.stretch", |folder| {
        let site = Site::berlin(&folder, 1).with_terrain();
        let settings = AgentSettings::new().traffic_guidance(false);
        stretch(site, AGENTS, SAMPLE, settings).figure()
    });
    board.row("plan.large_goal", bounds::large_goal);
    board.row("plan.walled_off", bounds::walled_off);
    #[cfg(feature = "hecs")]
    {
        board.map_row("plan.edits", |folder| edits::<crate::tier::Hecs>(&folder));
        board.row("plan.hitch", hitch::<crate::tier::Hecs>);
    }
    #[cfg(not(feature = "hecs"))]
    for row in ["plan.edits", "plan.hitch"] {
        board.skip(row, "it needs the feature `hecs`");
    }
}

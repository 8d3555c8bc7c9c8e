//! The neighbour index, the layer and the colourings, with no ECS.

mod cases;
mod layer;
mod oracle;
mod upkeep;

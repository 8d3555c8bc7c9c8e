//! The public types with serde's traits. Games keep them, without a version, in structs of their
//! own, so their encodings can never change. An enum may gain variants at its end.

use std::fs;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tierra::{agent, delta, save, schedule, sim, space, tier, tile};

use crate::released::file;
use crate::scenes::tiles::Mine;

/// The header, and the length of an empty label.
const BEFORE_THE_VALUE: usize = 25;

/// A value in JSON, read and then written again: in postcard as hex, and in JSON.
fn rewrite<T: Serialize + DeserializeOwned>(json: &str) -> [String; 2] {
    let bytes = save::to_bytes("", &serde_json::from_str::<T>(json).unwrap()).unwrap();
    let value: T = save::from_bytes("", &bytes).unwrap();
    let hex = bytes[BEFORE_THE_VALUE..]
        .iter()
        .map(|it| format!("{it:02x}"));
    [hex.collect(), serde_json::to_string(&value).unwrap()]
}

#[test]
fn public_types_keep_their_encodings() {
    let listed = fs::read_to_string(file(1, "values", "txt")).unwrap();
    for line in listed.lines() {
        let [name, hex, json] = Vec::from_iter(line.split(' ')).try_into().unwrap();
        let rewrite = match name {
            "Layer" => rewrite::<space::Layer<u16>>,
            "ScheduleState" => rewrite::<schedule::ScheduleState>,
            "Clock" => rewrite::<schedule::Clock>,
            "Tracking" => rewrite::<sim::Tracking>,
            "Pin" => rewrite::<sim::Pin>,
            "Tiers" => rewrite::<Vec<tier::Tier>>,
            "Rings" => rewrite::<tier::Rings>,
            "Upkeep" => rewrite::<space::Upkeep>,
            "Statuses" => rewrite::<Vec<agent::Status>>,
            "EventKinds" => rewrite::<Vec<agent::EventKind>>,
            "Domains" => rewrite::<Vec<tile::Domain>>,
            "WritePolicies" => rewrite::<Vec<tile::WritePolicy>>,
            "Dirty" => rewrite::<tile::Dirty>,
            "Shape" => rewrite::<tile::Shape>,
            "Frame" => rewrite::<delta::Frame<Mine>>,
            "EntityFrame" => rewrite::<delta::EntityFrame>,
            other => panic!("{other} is no known type"),
        };
        assert_eq!(rewrite(json), [hex, json], "{name}");
    }
    assert_eq!(listed.lines().count(), 16);
}

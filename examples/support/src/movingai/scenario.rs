use std::path::Path;

use super::{Fault, Map, ParseError, ReadError, error, text};

/// One row of a `.scen` file. Both tiles are on the map, but either may be blocked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scenario {
    /// Where the path starts.
    pub start: [i32; 2],
    /// Where it ends.
    pub goal: [i32; 2],
    /// The optimal eight-way length, rounded. Files also write 0 for "unreachable" and "unknown".
    pub length: f64,
}

/// Reads a `.scen` file that is meant for `map`.
pub fn read_scenarios(path: impl AsRef<Path>, map: &Map) -> Result<Vec<Scenario>, ReadError> {
    error::read(path.as_ref(), |bytes| parse_scenarios(bytes, map))
}

/// Parses the contents of a `.scen` file that is meant for `map`.
pub fn parse_scenarios(bytes: &[u8], map: &Map) -> Result<Vec<Scenario>, ParseError> {
    let text = text::decode(bytes);
    let mut lines = text::lines(&text);
    let (number, first) = lines.next().unwrap_or((1, ""));
    match first.split_whitespace().collect::<Vec<_>>()[..] {
        [word, version] if word.eq_ignore_ascii_case("version") && version.parse() == Ok(1.0) => {}
        _ => return Err(Fault::BadVersion(text::excerpt(first)).at(number)),
    }
    lines
        .map(|(number, line)| row(line, map).map_err(|fault| fault.at(number)))
        .collect()
}

fn row(line: &str, map: &Map) -> Result<Scenario, Fault> {
    // The map's name may hold spaces, so the numbers are counted from the end.
    let fields: Vec<&str> = line.split_whitespace().collect();
    let [
        bucket,
        _,
        ..,
        width,
        height,
        start_x,
        start_y,
        goal_x,
        goal_y,
        length,
    ] = fields[..]
    else {
        return Err(Fault::FieldCount(fields.len()));
    };
    text::number::<u32>("bucket", bucket)?;
    let size = [
        text::number("map width", width)?,
        text::number("map height", height)?,
    ];
    if size != [map.width, map.height] {
        return Err(Fault::OtherMap {
            scenario: size,
            map: [map.width, map.height],
        });
    }
    let tile = |x, y| {
        let [x, y] = [text::number("x", x)?, text::number("y", y)?];
        map.contains(x, y)
            .then_some([x, y])
            .ok_or(Fault::OutsideMap([x, y]))
    };
    let (start, goal) = (tile(start_x, start_y)?, tile(goal_x, goal_y)?);
    match text::number("length", length)? {
        length @ 0.0..f64::INFINITY => Ok(Scenario {
            start,
            goal,
            length,
        }),
        _ => Err(Fault::BadNumber {
            what: "length",
            text: text::excerpt(length),
        }),
    }
}

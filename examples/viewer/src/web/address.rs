//! The parameters of the page's address. They mean what the flags of the `colony` example do.

use tierra_support::cli::Outcome;

/// The generated town stops growing near here, and a page has at most 4 GiB.
const MOST_AGENTS: u64 = 1_000_000;

pub struct Address {
    pub agents: usize,
    pub seed: u64,
    /// With this, the colony is not drawn.
    pub ticks: Option<u32>,
    pub raids: bool,
    /// Names that mean nothing here. Other sites add their own to a link, so they are no error.
    pub unknown: Vec<String>,
}

impl Address {
    pub fn parse(parameters: &[(String, String)]) -> Outcome<Self> {
        let mut address = Self {
            agents: 1500,
            seed: 1,
            ticks: None,
            raids: false,
            unknown: Vec::new(),
        };
        for (name, value) in parameters {
            let number = |most: u64| {
                let number = value.parse().ok().filter(|&it: &u64| it <= most);
                number.ok_or_else(|| {
                    format!("{name} must be a whole number from 0 to {most}, but is {value:?}")
                })
            };
            match name.as_str() {
                "agents" => address.agents = number(MOST_AGENTS)? as usize,
                "seed" => address.seed = number(u64::MAX)?,
                "ticks" => address.ticks = Some(number(u32::MAX.into())? as u32),
                "raids" => address.raids = value.is_empty() || number(1)? == 1,
                _ => address.unknown.push(name.clone()),
            }
        }
        Ok(address)
    }
}

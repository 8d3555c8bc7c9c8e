//! Every colonist's tile at every tick, as CSV.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tierra_support::cli::Outcome;

pub struct Trace<'a> {
    path: &'a Path,
    out: BufWriter<File>,
}

fn explain<T>(path: &Path, result: io::Result<T>) -> Outcome<T> {
    Ok(result.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

impl<'a> Trace<'a> {
    pub fn create(path: &'a Path) -> Outcome<Self> {
        let mut out = BufWriter::new(explain(path, File::create(path))?);
        explain(path, writeln!(out, "tick,agent,x,y"))?;
        Ok(Self { path, out })
    }

    pub fn add(&mut self, tick: u64, positions: impl Iterator<Item = [f32; 2]>) -> Outcome {
        for (agent, position) in positions.enumerate() {
            let [x, y] = position.map(|it| it.floor() as i32);
            explain(self.path, writeln!(self.out, "{tick},{agent},{x},{y}"))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Outcome {
        explain(self.path, self.out.flush())
    }
}

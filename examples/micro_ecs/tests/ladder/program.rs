//! The program, run as a user runs it.

use std::process::{Command, Output};

const STAGES: &str = "plain, composed, identity, minimal, generational, deferred, tiered";

fn run(stage: &str) -> Output {
    let mut program = Command::new(env!("CARGO_BIN_EXE_micro-ecs"));
    program.args(["--stage", stage]).output().unwrap()
}

#[test]
fn every_stage_prints_the_demo() {
    let expected = "after 0.25s: alive=3 visible=2\n\
                    after 0.50s: alive=2 visible=2\n\
                    visible position: 1,0\n\
                    visible position: 5,5\n";
    for stage in STAGES.split(", ") {
        let output = run(stage);
        assert!(output.status.success(), "{stage}");
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{stage}");
    }
}

#[test]
fn an_unknown_stage_gets_the_list() {
    let output = run("archetypal");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains(STAGES));
}

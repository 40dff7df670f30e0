//! One kernel's run, its judgement, and its reduction if it fails.

use super::known;
use super::worker::{Mishap, Worker};
use std::cell::RefCell;
use std::fmt;
use std::time::{Duration, Instant};
use tuff_generate::{Case, compare, right_result, shrink};

/// Each failing kernel is reduced for this long at most.
const REDUCTION_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Judge {
    Interpreter,
    /// The kernel checks itself.
    KnownAnswers,
}

pub struct Trial {
    /// What the report counts it among.
    pub kind: String,
    pub name: String,
    pub case: Case,
    pub judge: Judge,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symptom {
    WrongResult,
    Error,
    Crash,
    Hang,
    /// The fault is in the generator or the interpreter.
    Unjudged,
}

pub struct Problem {
    pub symptom: Symptom,
    detail: String,
    /// What the process last printed, if it has ended.
    pub output: String,
}

impl Problem {
    fn new(symptom: Symptom, detail: String) -> Self {
        Self {
            symptom,
            detail,
            output: String::new(),
        }
    }

    pub fn of(mishap: Mishap, worker: &mut Worker) -> Self {
        let (symptom, detail) = match mishap {
            Mishap::Error(error) => (Symptom::Error, error),
            Mishap::Crash(status) => (Symptom::Crash, format!("the process ended with {status}")),
            Mishap::Hang => (Symptom::Hang, "the process gave no answer in time".into()),
        };
        Self {
            output: worker.output(),
            ..Self::new(symptom, detail)
        }
    }
}

/// It begins with the symptom and a colon, which [`shrink`] keeps the same.
impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let symptom = match self.symptom {
            Symptom::WrongResult => "wrong result",
            Symptom::Error => "error",
            Symptom::Crash => "crash",
            Symptom::Hang => "hang",
            Symptom::Unjudged => "Tuff's interpreter cannot run it",
        };
        write!(out, "{symptom}: {}", self.detail)
    }
}

/// How far a failing kernel was reduced.
pub enum Reduction {
    /// From this many lines.
    Reduced(usize),
    /// It was right when it ran again.
    Unsteady,
    NotTried,
}

pub struct Failure {
    pub trial: Trial,
    pub problem: Problem,
    pub reduction: Reduction,
}

impl Trial {
    pub fn run(&self, worker: &mut Worker) -> Result<(), Problem> {
        check(&self.case, self.judge, worker)
    }

    pub fn reduce(mut self, mut problem: Problem, worker: &mut Worker) -> Failure {
        // Each try at a hang could reset the user's GPU.
        let reduction = if matches!(problem.symptom, Symptom::Hang | Symptom::Unjudged) {
            Reduction::NotTried
        } else if self.run(worker).is_ok() {
            Reduction::Unsteady
        } else {
            let lines = self.case.source.lines().count();
            let short = self.shortest(worker);
            if let Err(again) = check(&short, self.judge, worker) {
                problem = again;
                self.case = short;
            }
            Reduction::Reduced(lines)
        };
        Failure {
            trial: self,
            problem,
            reduction,
        }
    }

    fn shortest(&self, worker: &mut Worker) -> Case {
        let deadline = Instant::now() + REDUCTION_TIME;
        let worker = RefCell::new(worker);
        shrink(&self.case, |case| {
            // No further change is kept once all seem to pass.
            if Instant::now() > deadline {
                return Ok(());
            }
            check(case, self.judge, &mut worker.borrow_mut()).map_err(|problem| problem.to_string())
        })
    }
}

fn check(case: &Case, judge: Judge, worker: &mut Worker) -> Result<(), Problem> {
    // The interpreter comes first, so that no reduced kernel which strays or does not build reaches the device.
    let expected = match judge {
        Judge::Interpreter => {
            Some(right_result(case).map_err(|fault| Problem::new(Symptom::Unjudged, fault))?)
        }
        Judge::KnownAnswers => None,
    };
    let found = worker
        .run(case)
        .map_err(|mishap| Problem::of(mishap, worker))?;
    let verdict = match expected {
        Some(expected) => compare(&found, &expected),
        None => known::judge(case, &found),
    };
    verdict.map_err(|detail| Problem::new(Symptom::WrongResult, detail))
}

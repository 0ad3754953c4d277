//! Runs a model program by walking its tree.

use super::{LOCALS, ModelExpression, ModelStatement, ModelTarget, OPERATORS, VARIABLES};

const CELLS: usize = 4;

pub(super) struct Evaluator {
    /// The variables, then the cells, and then each local that has hidden another.
    memory: Vec<i64>,
    /// Where each local that is in scope is.
    locals: [usize; LOCALS],
    /// Where the variable is that the closure in `kept` adds to.
    kept: usize,
    output: Vec<String>,
}

/// Why a statement has not run to its end.
#[derive(PartialEq)]
enum Interruption {
    Break,
    Continue,
    Error(i64),
}

type Outcome<T = ()> = Result<T, Interruption>;

impl Evaluator {
    /// What the program prints, with a last line that holds every variable and cell.
    pub(super) fn output_of(program: &[ModelStatement]) -> Vec<String> {
        let count = VARIABLES.len() + CELLS;
        let mut evaluator =
            Self { memory: vec![0; count], locals: [0, 1, 2], kept: LOCALS, output: Vec::new() };
        for statement in program {
            if let Err(Interruption::Error(value)) = evaluator.execute(statement) {
                evaluator.output.push(format!("caught {value}"));
            }
        }

        let values: Vec<_> = evaluator.memory[..count].iter().map(i64::to_string).collect();
        evaluator.output.push(values.join(" "));
        evaluator.output
    }

    fn run(&mut self, statements: &[ModelStatement]) -> Outcome {
        statements.iter().try_for_each(|statement| self.execute(statement))
    }

    /// Runs statements in whose scope a local is a new variable.
    fn run_with(&mut self, local: usize, value: i64, statements: &[ModelStatement]) -> Outcome {
        let outer = std::mem::replace(&mut self.locals[local], self.memory.len());
        self.memory.push(value);
        let outcome = self.run(statements);
        self.locals[local] = outer;
        outcome
    }

    fn three_times(&mut self, mut round: impl FnMut(&mut Self, i64) -> Outcome) -> Outcome {
        for number in 0..3 {
            match round(self, number) {
                Ok(()) | Err(Interruption::Continue) => {}
                Err(Interruption::Break) => break,
                error => return error,
            }
        }
        Ok(())
    }

    fn switch(&mut self, subject: &ModelExpression, arms: &[Vec<ModelStatement>; 3]) -> Outcome {
        let first_arm = match self.evaluate(subject)? & 3 {
            0 => 0,
            1 => 2,
            _ => 1,
        };
        match arms[first_arm..].iter().try_for_each(|arm| self.run(arm)) {
            Err(Interruption::Break) => Ok(()),
            outcome => outcome,
        }
    }

    fn is_true(&mut self, expression: &ModelExpression) -> Outcome<bool> {
        Ok(self.evaluate(expression)? != 0)
    }

    fn binary(&mut self, operator: usize, [left, right]: &[ModelExpression; 2]) -> Outcome<i64> {
        let left = self.evaluate(left)?;
        Ok(match OPERATORS[operator].0 {
            "||" if left != 0 => 1,
            "&&" if left == 0 => 0,
            "||" | "&&" => self.is_true(right)?.into(),
            _ => apply(operator, left, self.evaluate(right)?),
        })
    }

    fn execute(&mut self, statement: &ModelStatement) -> Outcome {
        match statement {
            ModelStatement::Evaluate(value) => self.evaluate(value).map(drop),
            ModelStatement::Print(value) => {
                self.evaluate(value).map(|value| self.output.push(value.to_string()))
            }
            ModelStatement::If(test, yes, no) => {
                let holds = self.is_true(test)?;
                self.run(if holds { yes } else { no })
            }
            ModelStatement::Loop(_, body) => self.three_times(|this, _| this.run(body)),
            ModelStatement::LoopOver(local, body) => {
                self.three_times(|this, number| this.run_with(*local, number, body))
            }
            ModelStatement::Switch(subject, arms) => self.switch(subject, arms),
            ModelStatement::Shadow(local, value, body) | ModelStatement::CallClosure(local, value, body) => {
                let value = self.evaluate(value)?;
                self.run_with(*local, value, body)
            }
            ModelStatement::Try(body, local, handler) => match self.run(body) {
                Err(Interruption::Error(value)) => self.run_with(*local, value, handler),
                outcome => outcome,
            },
            ModelStatement::KeepClosure(local) => {
                self.kept = self.locals[*local];
                Ok(())
            }
            ModelStatement::Break => Err(Interruption::Break),
            ModelStatement::Continue => Err(Interruption::Continue),
        }
    }

    fn locate(&mut self, place: &ModelTarget) -> Outcome<usize> {
        Ok(match place {
            ModelTarget::Variable(index) => self.locals.get(*index).copied().unwrap_or(*index),
            ModelTarget::Cell(index) => VARIABLES.len() + (self.evaluate(index)? & 3) as usize,
        })
    }

    fn add_to(&mut self, location: usize, amount: i64) -> i64 {
        self.memory[location] = self.memory[location].wrapping_add(amount);
        self.memory[location]
    }

    fn evaluate(&mut self, expression: &ModelExpression) -> Outcome<i64> {
        Ok(match expression {
            ModelExpression::Int(value) => *value,
            ModelExpression::Read(place) => {
                let location = self.locate(place)?;
                self.memory[location]
            }
            ModelExpression::Unary('-', operand) => self.evaluate(operand)?.wrapping_neg(),
            ModelExpression::Unary('~', operand) => !self.evaluate(operand)?,
            ModelExpression::Unary('!', operand) => (self.evaluate(operand)? == 0).into(),
            ModelExpression::Unary(_, operand) | ModelExpression::Wrapped(_, operand) => {
                self.evaluate(operand)?
            }
            ModelExpression::Binary(operator, sides) => self.binary(*operator, sides)?,
            ModelExpression::Conditional(parts) => {
                let [condition, if_true, if_false] = &**parts;
                let holds = self.is_true(condition)?;
                self.evaluate(if holds { if_true } else { if_false })?
            }
            ModelExpression::Assign(place, operator, value) => {
                let location = self.locate(place)?;
                let old = self.memory[location];
                let value = self.evaluate(value)?;
                self.memory[location] = operator.map_or(value, |operator| apply(operator, old, value));
                self.memory[location]
            }
            ModelExpression::Increment { target, by, is_postfix } => {
                let location = self.locate(target)?;
                let old = self.memory[location];
                let new = self.add_to(location, *by);
                if *is_postfix { old } else { new }
            }
            ModelExpression::CallWithEffects(_, arguments) => {
                let p = self.evaluate(&arguments[0])?;
                let q = self.evaluate(&arguments[1])?;
                for (name, amount) in [("g", 1), ("box.x", -1), ("unit.hp", 2)] {
                    self.add_to(VARIABLES.iter().position(|variable| *variable == name).unwrap(), amount);
                }
                self.memory[VARIABLES.len() + (p & 3) as usize] = q;
                p.wrapping_sub(q)
            }
            ModelExpression::CallKept => self.add_to(self.kept, 1),
            ModelExpression::Risky(operand) => match self.evaluate(operand)? {
                value if value & 3 == 3 => return Err(Interruption::Error(value)),
                value => value,
            },
        })
    }
}

fn apply(operator: usize, left: i64, right: i64) -> i64 {
    match OPERATORS[operator].0 {
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "|" => left | right,
        "#" => left ^ right,
        "&" => left & right,
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        _ => left.wrapping_mul(right),
    }
}

//! Runs a model program by walking its tree.

use super::{ModelExpression, ModelStatement, ModelTarget, OPERATORS, VARIABLES};

#[derive(Default)]
pub(super) struct Evaluator {
    variables: [i64; VARIABLES.len()],
    cells: [i64; 4],
    output: Vec<String>,
}

/// How a statement ended.
#[derive(PartialEq)]
enum Completion {
    Normal,
    Break,
    Continue,
}

impl Evaluator {
    /// What the program prints, with a last line that holds every variable and cell.
    pub(super) fn output_of(program: &[ModelStatement]) -> Vec<String> {
        let mut evaluator = Self::default();
        evaluator.run(program);

        let values: Vec<_> = evaluator.variables.iter().chain(&evaluator.cells).map(i64::to_string).collect();
        evaluator.output.push(values.join(" "));
        evaluator.output
    }

    fn run(&mut self, statements: &[ModelStatement]) -> Completion {
        for statement in statements {
            let completion = self.execute(statement);
            if completion != Completion::Normal {
                return completion;
            }
        }
        Completion::Normal
    }

    fn switch(&mut self, subject: &ModelExpression, arms: &[Vec<ModelStatement>; 3]) -> Completion {
        let first_arm = match self.evaluate(subject) & 3 {
            0 => 0,
            1 => 2,
            _ => 1,
        };
        for arm in &arms[first_arm..] {
            match self.run(arm) {
                Completion::Normal => {}
                Completion::Break => break,
                Completion::Continue => return Completion::Continue,
            }
        }
        Completion::Normal
    }

    fn is_true(&mut self, expression: &ModelExpression) -> bool {
        self.evaluate(expression) != 0
    }

    fn binary(&mut self, operator: usize, [left, right]: &[ModelExpression; 2]) -> i64 {
        let left = self.evaluate(left);
        match OPERATORS[operator].0 {
            "||" if left != 0 => 1,
            "&&" if left == 0 => 0,
            "||" | "&&" => self.is_true(right).into(),
            _ => apply(operator, left, self.evaluate(right)),
        }
    }

    fn execute(&mut self, statement: &ModelStatement) -> Completion {
        match statement {
            ModelStatement::Evaluate(value) => {
                self.evaluate(value);
            }
            ModelStatement::Print(value) => {
                let value = self.evaluate(value);
                self.output.push(value.to_string());
            }
            ModelStatement::If(test, yes, no) => {
                let holds = self.is_true(test);
                return self.run(if holds { yes } else { no });
            }
            ModelStatement::Loop(_, body) => {
                for _ in 0..3 {
                    let completion = self.run(body);
                    if completion == Completion::Break {
                        break;
                    }
                }
            }
            ModelStatement::Switch(subject, arms) => return self.switch(subject, arms),
            ModelStatement::Shadow(local, value, body) => {
                let value = self.evaluate(value);
                let outer = std::mem::replace(&mut self.variables[*local], value);
                let completion = self.run(body);
                self.variables[*local] = outer;
                return completion;
            }
            ModelStatement::Break => return Completion::Break,
            ModelStatement::Continue => return Completion::Continue,
        }
        Completion::Normal
    }

    /// The number of a variable or a cell. The cells are numbered after the variables.
    fn locate(&mut self, place: &ModelTarget) -> usize {
        match place {
            ModelTarget::Variable(index) => *index,
            ModelTarget::Cell(index) => VARIABLES.len() + (self.evaluate(index) & 3) as usize,
        }
    }

    fn at(&mut self, location: usize) -> &mut i64 {
        self.variables.iter_mut().chain(&mut self.cells).nth(location).unwrap()
    }

    fn evaluate(&mut self, expression: &ModelExpression) -> i64 {
        match expression {
            ModelExpression::Int(value) => *value,
            ModelExpression::Read(place) => {
                let location = self.locate(place);
                *self.at(location)
            }
            ModelExpression::Unary('-', operand) => self.evaluate(operand).wrapping_neg(),
            ModelExpression::Unary('~', operand) => !self.evaluate(operand),
            ModelExpression::Unary('!', operand) => (self.evaluate(operand) == 0).into(),
            ModelExpression::Unary(_, operand) => self.evaluate(operand),
            ModelExpression::Binary(operator, sides) => self.binary(*operator, sides),
            ModelExpression::Conditional(parts) => {
                let [condition, if_true, if_false] = &**parts;
                let holds = self.is_true(condition);
                self.evaluate(if holds { if_true } else { if_false })
            }
            ModelExpression::Assign(place, operator, value) => {
                let location = self.locate(place);
                let old = *self.at(location);
                let value = self.evaluate(value);
                *self.at(location) = operator.map_or(value, |operator| apply(operator, old, value));
                *self.at(location)
            }
            ModelExpression::Increment { target, by, is_postfix } => {
                let location = self.locate(target);
                let old = *self.at(location);
                *self.at(location) = old.wrapping_add(*by);
                if *is_postfix { old } else { *self.at(location) }
            }
            ModelExpression::CallWithEffects(arguments) => {
                let p = self.evaluate(&arguments[0]);
                let q = self.evaluate(&arguments[1]);
                let [_, _, _, g, _, _, x, _] = &mut self.variables;
                *g = g.wrapping_add(1);
                *x = x.wrapping_sub(1);
                self.cells[(p & 3) as usize] = q;
                p.wrapping_sub(q)
            }
        }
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

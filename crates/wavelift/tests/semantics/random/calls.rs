//! Random functions, and calls of them.

use super::control::{declared, join, typed, types};
use super::generator::{Generator, Value};

impl Generator {
    /// Makes a function that gives values like `results`, and calls it once or twice.
    pub fn call(&mut self, results: &[Value], is_uniform: bool) {
        let name = self.temporary().replace("%t", "@f");
        let parameters = self.fresh_like(results);
        let (frame, frame_types): (Vec<String>, Vec<String>) = self.frame.iter().cloned().unzip();
        let header = format!(
            "func.func {name}({}, {}) -> ({}) {{",
            declared(&parameters),
            join(self.frame.iter().map(|(name, ty)| format!("{name}: {ty}"))),
            types(results)
        );

        let inputs = self.scope[..self.input_count].to_vec();
        let caller = (std::mem::take(&mut self.text), std::mem::replace(&mut self.scope, inputs));
        self.line(header);
        self.scope.extend(parameters);
        self.function_body(results, is_uniform);
        self.line("}".into());
        self.definitions += &self.text;
        (self.text, self.scope) = caller;

        let signature = format!("({0}, {1}) -> ({0})", types(results), join(frame_types));
        let mut arguments = self.operands_for(results);
        let first = self.random.one_in(2).then(|| self.fresh_like(results));
        for given in first.iter().map(Vec::as_slice).chain([results]) {
            let operands = format!("{}, {}", join(&arguments), join(&frame));
            self.line(format!("{} = func.call {name}({operands}) : {signature}", join(given)));
            arguments = given.to_vec();
        }
    }

    /// One block, or three, so that some threads return early.
    fn function_body(&mut self, results: &[Value], is_uniform: bool) {
        let end = |this: &mut Self| {
            let values = this.operands_for(results);
            this.line(format!("func.return {} // keep", typed(&values)));
        };
        if self.random.one_in(2) {
            return self.block(&[], end);
        }
        self.block(&[], |this| {
            let condition = this.condition(is_uniform);
            this.line(format!("cf.cond_br {condition}, ^early, ^late // keep"));
            for label in ["^early", "^late"] {
                this.line(format!("{label}: // keep"));
                this.block(&[], end);
            }
        });
    }
}

//! Random functions, and calls of them.

use super::control::{declared, join, typed, types};
use super::generator::{Generator, Value};
use crate::scalar::Scalar::Index;

impl Generator {
    /// Makes a function that gives values like `results`, and calls it once or twice.
    pub fn call(&mut self, results: &[Value], is_uniform: bool) {
        let name = self.temporary().replace("%t", "@f");
        let parameters = self.fresh_like(results);
        let levels = self.fresh(Index.into(), is_uniform);
        let header = format!(
            "func.func {name}({levels}: index, {}, {}) -> ({}) {{",
            declared(&parameters),
            join(self.frame.iter().map(|(name, ty)| format!("{name}: {ty}"))),
            types(results)
        );

        let inputs = self.scope[..self.input_count].to_vec();
        let caller = (std::mem::take(&mut self.text), std::mem::replace(&mut self.scope, inputs));
        self.line(header);
        self.scope.extend(parameters);
        match self.is_for_amd && self.random.one_in(5) {
            true => self.recursive_body(&name, &levels, results),
            false => self.function_body(results, is_uniform),
        }
        self.line("}".into());
        self.definitions += &self.text;
        (self.text, self.scope) = caller;

        let (levels, three) =
            (self.operand(Index.into(), is_uniform), self.constant(Index.into(), 3));
        let levels = self.step(format!("arith.remui {levels}, {three} : index"));
        let mut arguments = self.operands_for(results);
        let first = self.random.one_in(2).then(|| self.fresh_like(results));
        for given in first.iter().map(Vec::as_slice).chain([results]) {
            self.one_call(&name, &levels, &arguments, given);
            arguments = given.to_vec();
        }
    }

    fn one_call(&mut self, name: &str, levels: &str, arguments: &[Value], results: &[Value]) {
        let (frame, frame_types): (Vec<String>, Vec<String>) = self.frame.iter().cloned().unzip();
        let signature = format!("(index, {0}, {1}) -> ({0})", types(results), join(frame_types));
        let operands = format!("{levels}, {}, {}", join(arguments), join(&frame));
        self.line(format!("{} = func.call {name}({operands}) : {signature}", join(results)));
    }

    /// It calls itself so many `levels` deep, with statements before and after.
    fn recursive_body(&mut self, name: &str, levels: &Value, results: &[Value]) {
        self.block(&[], |this| {
            let [zero, one] = [0, 1].map(|number| this.constant(Index.into(), number));
            let goes_on = this.step(format!("arith.cmpi ne, {levels}, {zero} : index"));
            let fewer = this.step(format!("arith.subi {levels}, {one} : index"));
            let [inner, chosen] = [(); 2].map(|()| this.fresh_like(results));
            this.line(format!("{} = scf.if {goes_on} -> ({}) {{", join(&chosen), types(results)));
            let arguments = this.operands_for(results);
            this.one_call(name, &fewer, &arguments, &inner);
            this.ending_with("scf.yield", &inner, results);
            this.line("} else {".into());
            this.ending_with("scf.yield", &[], results);
            this.line("}".into());
            this.ending_with("func.return", &chosen, results);
        });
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

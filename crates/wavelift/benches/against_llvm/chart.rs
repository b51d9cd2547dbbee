//! Draws the headline figures as bars, in SVG.

use crate::real::Summary;

const OURS: &str = "#d9480f";
const THEIRS: &str = "#868e96";
const ROW: usize = 20;

pub fn draw(summaries: &[Summary]) -> String {
    const LABELS: usize = 130;
    const RIGHT: usize = 560;
    let mut svg = heading(20, 28, "Compile time for each input")
        + &heading(RIGHT, 28, "Kernel time (estimated)")
        + "<text x='20' y='46'>Geometric means; less is better. Nothing was measured on a GPU.</text>\n";
    let slowest = summaries.iter().map(|it| it.llvm_milliseconds).fold(0.0, f64::max);
    let mut y = 62;
    for &Summary { set, our_milliseconds: ours, llvm_milliseconds: llvm, cycles } in summaries {
        let ratio = format!("{ours:.1} ms: {:.0} times as fast", llvm / ours);
        let rows = [
            ("LLVM", THEIRS, llvm, format!("{llvm:.0} ms"), 1.0),
            ("wavelift", OURS, ours, ratio, cycles),
        ];
        for (compiler, colour, time, note, cycles) in rows {
            let name = format!("{set}, {compiler}");
            svg += &bar(20, y, LABELS, &name, 320.0 * time / slowest, colour, &note);
            svg += &bar(RIGHT, y, 0, "", 150.0 * cycles, colour, &format!("{cycles:.2}"));
            y += ROW;
        }
        y += 8;
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='800' height='{y}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{svg}</svg>\n"
    )
}

fn heading(x: usize, y: usize, text: &str) -> String {
    format!("<text x='{x}' y='{y}' font-size='15' font-weight='bold'>{text}</text>\n")
}

/// A bar that starts `indent` after its name, and has a note after it.
fn bar(
    x: usize,
    y: usize,
    indent: usize,
    name: &str,
    length: f64,
    colour: &str,
    note: &str,
) -> String {
    let (start, baseline) = (x + indent, y + 12);
    format!(
        "<text x='{x}' y='{baseline}'>{name}</text>\
         <rect x='{start}' y='{y}' width='{length:.1}' height='14' fill='{colour}'/>\
         <text x='{:.1}' y='{baseline}'>{note}</text>\n",
        start as f64 + length + 6.0
    )
}

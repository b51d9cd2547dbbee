//! Draws the headline figures as bars, in SVG.

use crate::code::{MEASURES, Quality};
use crate::time::Speed;

const OURS: &str = "#d9480f";
const THEIRS: &str = "#868e96";
const ROW: usize = 20;

pub fn draw(speeds: &[Speed], qualities: &[Quality]) -> String {
    let mut svg = heading(20, 28, "Compile time for each kernel");
    let slowest = speeds.iter().map(|speed| speed.llvm).fold(0.0, f64::max);
    let mut y = 42;
    for Speed { chip, ours, llvm } in speeds {
        let ratio = format!("{ours:.2} ms: {:.0} times as fast", llvm / ours);
        svg += &bar(
            20,
            y,
            130,
            &format!("{chip}, LLVM"),
            480.0 * llvm / slowest,
            THEIRS,
            &format!("{llvm:.1} ms"),
        );
        svg += &bar(
            20,
            y + ROW,
            130,
            &format!("{chip}, wavelift"),
            480.0 * ours / slowest,
            OURS,
            &ratio,
        );
        y += 2 * ROW + 8;
    }
    y += 24;
    svg += &heading(20, y, "Code against LLVM's, which is 1 (geometric means; less is better)");
    for (column, measure) in [0, 1, 3].into_iter().enumerate() {
        let (x, top) = (20 + 240 * column, y + 32);
        svg += &format!("<text x='{}' y='{}'>{}</text>\n", x + 62, top - 8, MEASURES[measure]);
        for (row, Quality { chip, ratios }) in qualities.iter().enumerate() {
            let ratio = ratios[measure];
            svg += &format!(
                "<rect x='{}' y='{}' width='120' height='14' fill='#dee2e6'/>\n",
                x + 62,
                top + ROW * row
            );
            svg += &bar(x, top + ROW * row, 62, chip, 120.0 * ratio, OURS, "");
            svg +=
                &format!("<text x='{}' y='{}'>{ratio:.2}</text>\n", x + 198, top + ROW * row + 12);
        }
    }
    let height = y + 44 + ROW * qualities.len();
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='750' height='{height}' font-family='sans-serif' font-size='13'>\n\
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

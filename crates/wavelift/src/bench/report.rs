//! The benchmark's figures, as a table or as JSON.

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};
use wavelift_target::AtomicType;

/// What one way took.
#[derive(Clone, Copy, Debug)]
pub(super) enum Measure {
    Time(Duration),
    Counts { atomics: u64, retries: u64 },
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub(super) ty: AtomicType,
    pub(super) addresses: u32,
    /// Native, the plain loop and the skipping loop. A device may lack the first.
    pub(super) measures: [Option<Measure>; 3],
}

/// The figures of one device. It displays as a Markdown table.
#[derive(Clone, Debug)]
pub struct Report {
    pub(super) device: String,
    pub(super) items: u32,
    pub(super) rows: Vec<Row>,
}

impl Measure {
    fn cost(self) -> f64 {
        match self {
            Measure::Time(time) => time.as_secs_f64() * 1e3,
            Measure::Counts { atomics, .. } => atomics as f64,
        }
    }
}

impl Row {
    /// What the plain loop takes, over what native does and over what the skipping loop does.
    fn ratios(&self) -> [Option<f64>; 2] {
        let [native, plain, skipping] = self.measures.map(|measure| measure.map(Measure::cost));
        [native, skipping].map(|other| Some(plain? / other.filter(|&cost| cost > 0.0)?))
    }
}

impl Report {
    /// The same figures for a script. What a device lacks is `null`.
    pub fn json(&self) -> String {
        let row = |row: &Row| {
            let [native, plain, skipping] = row.measures.map(|measure| match measure {
                None => Value::Null,
                Some(time @ Measure::Time(_)) => json!({"milliseconds": time.cost()}),
                Some(Measure::Counts { atomics, retries }) => {
                    json!({"atomics": atomics, "retries": retries})
                }
            });
            let [over_native, over_skipping] = row.ratios();
            json!({
                "type": row.ty.to_string(), "addresses": row.addresses,
                "native": native, "plain_loop": plain, "skipping_loop": skipping,
                "plain_over_native": over_native, "plain_over_skipping": over_skipping,
            })
        };
        let rows: Vec<Value> = self.rows.iter().map(row).collect();
        format!("{:#}\n", json!({"device": self.device, "items": self.items, "rows": rows}))
    }
}

fn short(count: u32) -> String {
    match count.trailing_zeros() {
        20.. => format!("{}M", count >> 20),
        10.. => format!("{}K", count >> 10),
        _ => count.to_string(),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = match self.rows.first().and_then(|row| row.measures[1]) {
            Some(Measure::Counts { .. }) => {
                "Atomic operations, and in brackets the retries among them".into()
            }
            _ => format!("Milliseconds, best of {}", super::RUNS),
        };
        writeln!(f, "Minimum over {} work items on {}\n{unit}.\n", short(self.items), self.device)?;

        let head = [
            "type",
            "addresses",
            "native",
            "plain loop",
            "skipping loop",
            "plain / native",
            "plain / skipping",
        ];
        let mut lines = vec![head.map(String::from).to_vec()];
        for row in &self.rows {
            let mut cells = vec![row.ty.to_string(), short(row.addresses)];
            cells.extend(row.measures.map(|measure| match measure {
                None => "-".into(),
                Some(time @ Measure::Time(_)) => format!("{:.3}", time.cost()),
                Some(Measure::Counts { atomics, retries }) => format!("{atomics} ({retries})"),
            }));
            cells.extend(
                row.ratios().map(|ratio| ratio.map_or("-".into(), |it| format!("{it:.2}"))),
            );
            lines.push(cells);
        }
        let width = |column: usize| lines.iter().map(|line| line[column].len()).max().unwrap_or(1);
        let widths: Vec<usize> = (0..head.len()).map(width).collect();
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width - 1) + ":").collect());
        for line in &lines {
            line.iter()
                .zip(&widths)
                .try_for_each(|(cell, width)| write!(f, "| {cell:>width$} "))?;
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

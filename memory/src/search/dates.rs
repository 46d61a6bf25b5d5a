//! Dates in a query, and the ways in which a note may spell them.

use std::ops::Range;

use jiff::civil::Date;

use crate::format::{MONTHS, parse_date};

/// A month, perhaps with its year or a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Period {
    pub year: Option<i16>,
    pub month: i8,
    pub day: Option<i8>,
}

impl Period {
    /// A date in digits, as one piece of a query: `2031-04-05`, `2031/4/5` or `2031-04`.
    pub(super) fn numeric(piece: &str) -> Option<Self> {
        if !piece.starts_with(|c: char| c.is_ascii_digit()) || !piece.contains(['-', '/', '.']) {
            return None;
        }
        let of = |date: Date, day| Self { year: Some(date.year()), month: date.month(), day };
        match piece.len() {
            7 => format!("{piece}-01").parse().ok().map(|date| of(date, None)),
            _ => parse_date(piece).map(|date| of(date, Some(date.day()))),
        }
    }

    /// A date around the name of a month at `pieces[at]`, and the pieces that it takes up.
    pub(super) fn named(pieces: &[String], at: usize) -> Option<(Self, Range<usize>)> {
        let name = pieces[at].as_str();
        let month = MONTHS.iter().position(|month| *month == name || month[..3] == *name)? as i8 + 1;
        let day_at = |at: usize| {
            let digits = pieces.get(at)?.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']);
            digits.parse().ok().filter(|day| (1..=31).contains(day))
        };
        let before = at.checked_sub(if at > 0 && pieces[at - 1] == "of" { 2 } else { 1 });
        let (day, mut taken) = match (day_at(at + 1), before.and_then(|start| Some((day_at(start)?, start)))) {
            (Some(day), _) => (Some(day), at..at + 2),
            (None, Some((day, start))) => (Some(day), start..at + 1),
            (None, None) => (None, at..at + 1),
        };
        let year = pieces.get(taken.end).and_then(|year| year.parse().ok()).filter(|year| (1000..=9999).contains(year));
        taken.end += usize::from(year.is_some());
        // On their own, "may" and "dec" are as likely to be something else.
        let is_date = name.len() > 3 || taken.len() > 1 || (at > 0 && pieces[at - 1] == "in");
        is_date.then_some((Self { year, month, day }, taken))
    }

    /// How folded text may spell this period, or a day within it.
    pub(super) fn spellings(self) -> Vec<String> {
        let (month, name) = (self.month, MONTHS[self.month as usize - 1]);
        let year = self.year.map(|year| year.to_string()).unwrap_or_default();
        let day = self.day.map(|day| format!("{day:02}")).unwrap_or_default();
        let mut all: Vec<String> = ["-", "/"].map(|mark| format!("{year}{mark}{month:02}{mark}{day}")).into();
        for name in [name, &name[..3]] {
            let days = self.day.map_or(vec![name.to_owned()], |number| {
                vec![format!("{number} {name}"), format!("{name} {number}"), format!("{day} {name}")]
            });
            for day in days {
                match self.year {
                    Some(year) => all.extend([format!("{day} {year}"), format!("{day}, {year}")]),
                    None if day.len() > 3 => all.push(day),
                    None => {}
                }
            }
        }
        if let (Some(year), Some(day)) = (self.year, self.day) {
            all.extend([format!("{year}{month:02}{day:02}"), format!("{year}年{month}月{day}日")]);
            all.extend([
                format!("{year}.{month:02}.{day:02}"),
                format!("{year}-{month}-{day}"),
                format!("{year}/{month}/{day}"),
            ]);
            // With the year last, the order of the other two can be told only past the 12th.
            for (a, b) in [(day, month), (month, day)].into_iter().filter(|_| day > 12 || day == month) {
                all.extend(["/", ".", "-"].map(|mark| format!("{a:02}{mark}{b:02}{mark}{year}")));
                all.extend(["/", "."].map(|mark| format!("{a}{mark}{b}{mark}{year}")));
            }
        }
        all.extend(self.year.filter(|_| self.day.is_none()).map(|year| format!("{year}-{month:02}")));
        all
    }
}

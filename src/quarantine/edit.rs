//! Changes to a list that leave every other character as it was.

use itertools::Itertools;
use jiff::civil::Date;
use unicode_width::UnicodeWidthStr;

use super::entry::COLUMNS;
use super::pattern::split;
use super::{Entry, List, Pattern};

const HEADER: &str = "# test | cells | failure | ticket | expires | reason";
const FAILURE_COLUMN: usize = 2;
const DATE_COLUMN: usize = 4;

impl List {
    /// The lines whose first column is `test`, as the list spells it or as reports do. Malformed lines count.
    pub fn lines_for(&self, test: &str) -> Vec<usize> {
        let spellings = [Pattern::parse(test), Pattern::exact(test)];
        let entries = self.entries().iter().map(|entry| (entry.line, entry.test.clone()));
        let rejected = self.rejected().iter().map(|rejected| (rejected.line, Pattern::parse(&rejected.test)));
        entries
            .chain(rejected)
            .filter(|(_, listed)| spellings.contains(listed))
            .map(|(line, _)| line)
            .sorted()
            .collect()
    }

    /// Adds a line at the end, in the columns of the last one.
    pub fn with(&self, entry: &Entry) -> Self {
        let newline = if self.text().contains("\r\n") { "\r\n" } else { "\n" };
        let mut text = self.text().to_owned();
        if text.trim().is_empty() {
            text = [HEADER, newline].concat();
        } else if !text.ends_with('\n') {
            text.push_str(newline);
        }
        let last_row = text.lines().rev().map(|line| split(line, '|', COLUMNS)).find(|row| row.len() == COLUMNS);
        let widths = last_row.unwrap_or_default().iter().map(|column| column.width()).collect_vec();
        let padded = |(index, column): (usize, &String)| {
            let column = if index == 0 { format!("{column} ") } else { format!(" {column} ") };
            let padding = widths.get(index).map_or(0, |width| width.saturating_sub(column.width()));
            column + &" ".repeat(padding)
        };
        let line = entry.columns().iter().enumerate().map(padded).join("|");
        Self::parse(&[&text, line.trim_end(), newline].concat())
    }

    pub fn without(&self, lines: &[usize]) -> Self {
        self.rewrite(lines, |_| String::new())
    }

    pub fn renewed(&self, lines: &[usize], expires: Date) -> Self {
        self.rewrite(lines, |line| {
            let mut columns = split(line, '|', COLUMNS).into_iter().map(str::to_owned).collect_vec();
            if columns.len() == COLUMNS {
                let old = &columns[DATE_COLUMN];
                columns[DATE_COLUMN] = match old.trim() {
                    "" => format!(" {expires} "),
                    date => old.replace(date, &expires.to_string()),
                };
            }
            columns.join("|")
        })
    }

    /// With the failures of `entry` on its line.
    pub fn with_failures_of(&self, entry: &Entry) -> Self {
        self.rewrite(&[entry.line], |line| {
            let mut columns = split(line, '|', COLUMNS).into_iter().map(str::to_owned).collect_vec();
            if let Some(old) = columns.get_mut(FAILURE_COLUMN) {
                *old = old.replace(old.trim(), &entry.failures.to_string());
            }
            columns.join("|")
        })
    }

    fn rewrite(&self, lines: &[usize], change: impl Fn(&str) -> String) -> Self {
        let numbered = (1..).zip(self.text().split_inclusive('\n'));
        let text = numbered.map(|(number, line)| if lines.contains(&number) { change(line) } else { line.to_owned() });
        Self::parse(&text.collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    const LIST: &str = "# ours\r\n\
        shop.Cart.adds   | *arm*  | v1-ab | SHOP-4 | 2027-01-14  | until 2027-01-14 | at most\r\n\
        \r\n\
        shop.t[\\*]       | *      | *     | #97    | someday     | being rewritten";

    #[test]
    fn an_added_line_takes_the_columns_and_line_ends_of_the_rest() {
        let entry = Entry::parse(0, "shop.Tax.* | * | * | #5 | 2027-02-01 | slow").unwrap();
        let added = "\r\nshop.Tax.*       | *      | *     | #5     | 2027-02-01  | slow\r\n";
        assert_eq!(List::parse(LIST).with(&entry).text(), [LIST, added].concat());
        assert_eq!(List::default().with(&entry).entries(), [Entry { line: 2, ..entry }]);
    }

    #[test]
    fn renewing_changes_the_date_alone() {
        let renewed = List::parse(LIST).renewed(&[2, 4], date(2027, 3, 1));
        assert_eq!(renewed.text(), LIST.replace("| 2027-01-14", "| 2027-03-01").replace("someday", "2027-03-01"));
    }

    #[test]
    fn a_line_is_found_by_either_spelling_and_removed_alone() {
        let list = List::parse(LIST);
        assert_eq!([r"shop.t[\*]", "shop.t[*]", "shop.*"].map(|test| list.lines_for(test)), [vec![4], vec![4], vec![]]);
        assert_eq!(list.without(&[2]).text(), format!("# ours\r\n\r\n{}", LIST.lines().last().unwrap()));
    }
}

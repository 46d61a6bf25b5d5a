//! Negations and conditions: the small words that turn a sentence round or narrow it.

use super::{Stems, is_among, sentences, stem_of, words};

/// Words with one effect. One that `must_stay` may only give way to another of those, or to one that `stands_in`.
struct Class {
    must_stay: &'static str,
    stands_in: &'static str,
}

const NEGATION: usize = 0;
const EXCEPTION: usize = 1;
const CONDITION: usize = 3;
const HEDGE: usize = 6;
const CLASSES: [Class; 7] = [
    Class {
        must_stay: "no not never cannot nor neither without avoid avoids não nao nunca jamais sem nem sin nicht nie \
            kein keine keinen keinem keiner ohne pas sans не нет никогда без 不 没 勿 别",
        stands_in: "none nothing nobody non instead rather over off out stop stops skip skips forbidden banned \
            fails failed lacks missing dislikes hates only before until unless ignores refuses free evitar evite",
    },
    Class {
        must_stay: "except unless excluding exceto excepto salvo außer sauf кроме 除",
        stands_in: "but only if when other apart outside without exception",
    },
    Class {
        must_stay: "only só apenas somente solo nur seulement только 只 仅",
        stands_in: "just solely exclusively alone never not no except unless",
    },
    Class {
        must_stay: "if when whenever quando cuando wenn если когда",
        stands_in: "while for on in after once during case unless with se si ao",
    },
    Class {
        must_stay: "before until antes bevor avant перед",
        stands_in: "prior first then ahead by till pre without",
    },
    Class {
        must_stay: "after depois después après после", stands_in: "once following then post since when após"
    },
    Class {
        must_stay: "may might sometimes usually maybe perhaps probably occasionally optionally",
        stands_in: "can could often mostly some likely possibly optional typically normally generally tends allowed",
    },
];

/// In Portuguese "no" means "in the". These words give that language away.
const PORTUGUESE: &str = "não em com uma são da na pra é ao dos das foi pelo pela";
const NEGATING_PREFIXES: [&str; 5] = ["un", "non", "dis", "in", "im"];

pub(super) fn is_qualifier(word: &str) -> bool {
    CLASSES.iter().any(|class| is_among(class.must_stay, word)) || is_among("instead rather over", word)
}

pub(super) fn is_negation(word: &str) -> bool {
    is_among(CLASSES[NEGATION].must_stay, word)
}

/// Whether leaving this word out may turn a sentence round or widen it.
pub(crate) fn is_limiting(word: &str) -> bool {
    const MORE: &str = "under below above least most max min less fewer more within none nothing nobody rarely seldom \
    stop stops stopped quit refuses formerly dislikes hates forbidden while once first but \
    non ne niet geen ikke inte ei nu nem tidak bukan jangan 无 非 禁 ず 안 못 않 없";
    is_qualifier(word) || is_among(MORE, word)
}

/// Whether a sentence that starts with this word only qualifies the one before it.
pub(super) fn goes_on(word: &str) -> bool {
    words(word).first().is_some_and(|word| is_among(CLASSES[EXCEPTION].must_stay, word) || word == "but")
}

/// In "as before" and "antes era Make", the word tells of the past and sets no condition.
fn is_adverb(word: &str, next: Option<&String>) -> bool {
    match word {
        "antes" | "depois" | "después" => !next.is_some_and(|next| is_among("de do da dos das del que", next)),
        "before" | "after" => next.is_none(),
        _ => false,
    }
}

/// A stretch of a sentence between two punctuation marks.
struct Clause {
    words: Vec<String>,
    stems: Stems,
    /// The words that reach it from outside: its headings, and the start of the list that it is an item of.
    above: Vec<String>,
}

/// One negation or condition in a clause.
struct Qualifier<'a> {
    class: usize,
    clause: &'a Clause,
    at: usize,
}

impl Qualifier<'_> {
    /// The word that it bears on: the next that means something, as in "never push", or else the last before it.
    fn head(&self) -> Option<u64> {
        let (before, after) = self.clause.words.split_at(self.at);
        after.iter().chain(before.iter().rev()).find_map(|word| stem_of(word))
    }

    /// Whether `other` has a word to the same effect. One that this clause has as well stands for itself:
    /// "Deploy without tests" has lost the "never" of "Never deploy without tests".
    fn is_in(&self, other: &Clause) -> bool {
        let class = &CLASSES[self.class];
        let mut spare: Vec<&String> = other.words.iter().chain(&other.above).collect();
        let stands_alone = |word: &str| is_among("without sem sin sans ohne", word);
        for (at, own) in self.clause.words.iter().enumerate() {
            // One "never" does for two, as in "never push or rebase".
            let is_shared =
                is_among(class.must_stay, own) && !stands_alone(own) && !stands_alone(&self.clause.words[self.at]);
            if at != self.at
                && !is_shared
                && let Some(same) = spare.iter().position(|word| *word == own)
            {
                spare.swap_remove(same);
            }
        }
        let negates_head = |word: &str| {
            let bare = NEGATING_PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix));
            self.class == NEGATION && bare.and_then(stem_of).is_some_and(|bare| self.clause.stems.contains(&bare))
        };
        spare
            .iter()
            .any(|word| is_among(class.must_stay, word) || is_among(class.stands_in, word) || negates_head(word))
    }

    /// The clauses of `others` that speak of its head and are most like its own.
    fn counterparts<'a>(&self, others: &'a [Clause]) -> Vec<&'a Clause> {
        let Some(head) = self.head() else { return Vec::new() };
        let overlap = |other: &Clause| other.stems.intersection(&self.clause.stems).count();
        let mut found: Vec<&Clause> = others.iter().filter(|other| other.stems.contains(&head)).collect();
        let most = found.iter().map(|other| overlap(other)).max();
        found.retain(|other| Some(overlap(other)) == most);
        found
    }

    fn quoted(&self) -> String {
        let words = &self.clause.words;
        words[self.at..words.len().min(self.at + 3)].join(" ")
    }
}

/// The clauses of a text, by which its negations and conditions are followed into another.
pub(crate) struct Qualifiers {
    clauses: Vec<Clause>,
    is_portuguese: bool,
}

impl Qualifiers {
    pub fn of(text: &str, context: &str) -> Self {
        let mut headings = words(context);
        headings.retain(|word| is_qualifier(word));
        let mut clauses: Vec<Clause> = Vec::new();
        let mut lead_in = Vec::new();
        for sentence in sentences(text) {
            let mut previous = lead_in.clone();
            // What stands in backticks is a value, as the "no" of `--no-verify` is.
            let prose: Vec<&str> = sentence.split('`').step_by(2).collect();
            for clause in prose.join(" ").split_inclusive([',', ';', ':', '(', ')', '—', '.', '，']) {
                let words = words(clause);
                let stems: Stems = words.iter().filter_map(|word| stem_of(word)).collect();
                // "No tabs, semicolons or emoji" denies all three.
                let reaching = if stems.len() <= 3 { previous.clone() } else { lead_in.clone() };
                let own = words.iter().filter(|word| is_qualifier(word)).cloned();
                previous =
                    if clause.ends_with([',', ':']) { own.chain(reaching.clone()).collect() } else { Vec::new() };
                clauses.push(Clause { words, stems, above: [&headings[..], &reaching].concat() });
            }
            if sentence.trim_end_matches('*').ends_with(':') {
                lead_in = words(&sentence).into_iter().filter(|word| is_qualifier(word)).collect();
            }
        }
        let is_portuguese = clauses.iter().flat_map(|clause| &clause.words).any(|word| is_among(PORTUGUESE, word));
        Self { clauses, is_portuguese }
    }

    fn all(&self) -> Vec<Qualifier<'_>> {
        let mut all = Vec::new();
        for clause in &self.clauses {
            for (at, word) in clause.words.iter().enumerate() {
                if let Some(class) = CLASSES.iter().position(|class| is_among(class.must_stay, word))
                    && !(self.is_portuguese && word == "no")
                    && !is_adverb(word, clause.words.get(at + 1))
                {
                    all.push(Qualifier { class, clause, at });
                }
            }
        }
        all
    }

    /// Those that `other` does not have.
    pub fn lost_in(&self, other: &Self) -> Vec<String> {
        let own: Stems = self.clauses.iter().flat_map(|clause| &clause.stems).copied().collect();
        let mut lost = Vec::new();
        for qualifier in self.all() {
            let counterparts = qualifier.counterparts(&other.clauses);
            let is_kept = match (qualifier.class, counterparts.is_empty()) {
                // "When deploying, run the tests" is still said by "Deploys: run the tests".
                (CONDITION, false) if counterparts.iter().any(|it| it.stems.is_subset(&qualifier.clause.stems)) => true,
                (_, false) => counterparts.iter().any(|clause| qualifier.is_in(clause)),
                // What was only guessed at may be left out.
                (HEDGE, true) => true,
                // In other words, it is a clause about the same things, or about nothing else in the sentence.
                (_, true) => other.clauses.iter().any(|clause| {
                    let is_about_it = !clause.stems.is_disjoint(&qualifier.clause.stems);
                    (is_about_it || clause.stems.is_disjoint(&own)) && qualifier.is_in(clause)
                }),
            };
            if !is_kept {
                lost.push(qualifier.quoted());
            }
        }
        lost
    }

    /// Whether this denies something that `other` states.
    pub fn denies(&self, other: &Self) -> bool {
        self.all().iter().filter(|qualifier| qualifier.class == NEGATION).any(|negation| {
            let counterparts = negation.counterparts(&other.clauses);
            !counterparts.is_empty() && !counterparts.iter().any(|clause| negation.is_in(clause))
        })
    }

    pub fn has_exception(&self) -> bool {
        self.all().iter().any(|qualifier| qualifier.class == EXCEPTION)
    }

    /// Whether it has a "never", an "except" or an "only", as a heading that limits its entries does.
    pub fn limits(&self) -> bool {
        self.all().iter().any(|qualifier| qualifier.class < CONDITION)
    }
}

//! The stems of a query's words in languages other than English. A stem matches every word that begins with it.

use rust_stemmers::{Algorithm, Stemmer};

/// Each language with letters that tell it, and its commonest words. The first that fits is taken.
const LATIN: [(Algorithm, &str, &str); 12] = [
    (Algorithm::Portuguese, "ãõ", "não uma com são qual quais onde você os"),
    (Algorithm::Spanish, "ñ¿¡", "el los las cuál dónde qué cómo está una"),
    (Algorithm::Turkish, "ğış", "ve bir için nerede nasıl ile"),
    (Algorithm::Romanian, "ățș", "și este pentru unde"),
    (Algorithm::Hungarian, "őű", "az és hogy egy hol"),
    (Algorithm::Danish, "", "hvad af hvilken ikke"),
    (Algorithm::Norwegian, "øæ", "hva hvor og"),
    (Algorithm::Swedish, "å", "och är vad inte för att"),
    (Algorithm::Finnish, "", "missä mikä miten että ei"),
    (Algorithm::German, "ßäöü", "der das und ist wie wo nicht mit welche"),
    (Algorithm::French, "èêçéœ", "le les est où quel quelle pour dans une"),
    (Algorithm::Italian, "ìò", "il gli che dove quale della sono"),
];
const DUTCH: &str = "het een waar welke niet zijn voor";

/// Endings that Korean glues to a noun.
const PARTICLES: &str = "에서는 에서 에게 으로 부터 까지 은 는 이 가 을 를 에 의 도 만 와 과 로";

/// The language of a text's Latin words, unless that is English or cannot be told.
pub(super) fn of(text: &str) -> Option<Algorithm> {
    let has_word =
        |list: &str| text.split(|c: char| !c.is_alphabetic()).any(|word| list.split(' ').any(|it| it == word));
    let by_words = LATIN.iter().find(|(.., words)| has_word(words));
    let told = by_words.or_else(|| LATIN.iter().find(|(_, letters, _)| text.contains(|c| letters.contains(c))));
    told.map(|(language, ..)| *language).or_else(|| has_word(DUTCH).then_some(Algorithm::Dutch))
}

/// The stem of a word in lower case, by its script or else by `latin`.
pub(super) fn stem(word: &str, latin: Option<Algorithm>) -> Option<String> {
    let language = match word.chars().next()? {
        '\u{370}'..='\u{3ff}' => Algorithm::Greek,
        '\u{400}'..='\u{4ff}' => Algorithm::Russian,
        '\u{600}'..='\u{6ff}' => Algorithm::Arabic,
        '\u{b80}'..='\u{bff}' => Algorithm::Tamil,
        _ => latin?,
    };
    Some(Stemmer::create(language).stem(word).into_owned()).filter(|stem| stem.chars().count() > 2 && stem != word)
}

/// A Korean noun of one syllable, which no pair of characters would find under another particle.
pub(super) fn short_noun(run: &str) -> Option<&str> {
    PARTICLES.split(' ').filter_map(|particle| run.strip_suffix(particle)).find(|noun| noun.chars().count() == 1)
}

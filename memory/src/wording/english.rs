//! What the search knows about English.

use rust_stemmers::{Algorithm, Stemmer};

const STOP: &str = "a about after again all also am an and any are aren as at be because been before being between both \
    but by can could d did didn do does doesn doing don during each for from had has have having he her here hers him \
    his how i if in into is isn it its ll m may me might more most must my of on or other our re s shall she should so \
    some such t than that the their them then there these they this those through to too until us ve very was wasn we \
    were what when where which while who whom whose why will with would you your";

/// Words that shape a question, and that its answer seldom repeats.
const FRAMING: &str = "according anything kind kinds likely long many mention mentioned much often please remember said \
    say something sort tell thing things type types way ways";

/// Words whose forms no stemmer joins, each with its base first.
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,build built,buy bought,\
    catch caught,child children,choose chose chosen,come came,die died dying,draw drew drawn,drive drove driven,\
    eat ate eaten,fall fell fallen,feel felt,find found,fly flew flown,forget forgot forgotten,freeze froze frozen,\
    get got gotten,give gave given,go goes went gone,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,\
    index indices,keep kept,know knew known,lead led,learn learnt,leave left,lose lost,make made,mean meant,meet met,\
    override overrode overridden,pay paid,person people,rebuild rebuilt,rewrite rewrote rewritten,ride rode ridden,\
    run ran,see saw seen,sell sold,send sent,show shown,sing sang sung,sleep slept,speak spoke spoken,spend spent,\
    stick stuck,take took taken,teach taught,think thought,throw threw thrown,understand understood,wear wore worn,\
    win won,write wrote written";

pub(crate) fn is_stop(word: &str) -> bool {
    STOP.split(' ').any(|stop| stop == word)
}

pub(crate) fn is_framing(word: &str) -> bool {
    FRAMING.split(' ').any(|framing| framing == word)
}

pub(crate) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The stem of a word, and those of its irregular forms.
pub(crate) fn stems(word: &str) -> Vec<String> {
    let own = stem(word);
    let is_kin = |forms: &&str| {
        let base = forms.split(' ').next().filter(|base| base.as_bytes().first() == word.as_bytes().first());
        forms.split(' ').any(|form| form == word) || base.is_some_and(|base| stem(base) == own)
    };
    let mut stems = IRREGULAR.split(',').find(is_kin).map_or(vec![own], |forms| forms.split(' ').map(stem).collect());
    stems.dedup();
    stems
}

//! Tells a value that could be a secret from placeholders, names and prose.

/// What people write where a real value would go.
const STAND_INS: &str = "xxxxx **** #### example redacted placeholder changeme dummy your_ your- _here -here";
/// A longer run of letters in one case is no word.
const LONGEST_WORD: usize = 14;

/// `xxxxxxxx`, `your-key-here`, or what was typed to fill the length: `000000000000`, `12345678abcdefgh`.
pub(super) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let steps = |size: u8| lower.as_bytes().windows(2).filter(|pair| pair[1].wrapping_sub(pair[0]) == size).count();
    STAND_INS.split(' ').any(|word| lower.contains(word))
        || value.ends_with("HERE")
        || (value.len() >= 12 && steps(0) * 3 > value.len() * 2)
        || (value.len() >= 16 && steps(1) >= 8 && steps(1) * 5 >= value.len() * 2)
}

/// A variable, a template's field, a path, an address or a call: it says where the value is.
pub(super) fn is_reference(value: &str) -> bool {
    let is_identifier = |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    let is_variable =
        value.strip_prefix('$').is_some_and(|name| name.split([':', '/', '.']).next().is_some_and(is_identifier));
    let is_constant = value.contains('_') && is_identifier(value) && !has(value, u8::is_ascii_lowercase);
    let is_call = value.split_once('(').is_some_and(|(name, _)| name.split('.').all(is_identifier));
    is_variable
        || is_constant
        || is_call
        || value.starts_with(['<', '{', '%', '[', '*', '~', '/'])
        || value.starts_with("./")
        || ["${", "$(", "{{", "...", "://"].iter().any(|mark| value.contains(mark))
}

/// Words and numbers, however joined: `production-db-2`, `base64-encoded`, `AcceptanceTimeoutSeconds`.
pub(super) fn is_words(value: &str) -> bool {
    parts(value).all(|part| {
        part.len() <= 3 || part.bytes().all(|b| b.is_ascii_digit()) || is_algorithm(part) || is_spelled(part)
    })
}

/// Whether a value is what a person might choose as a password: `hunter22`, `Summer-2024!`.
pub(super) fn could_be_chosen(value: &str) -> bool {
    let has_digit = has(value, u8::is_ascii_digit);
    let has_symbol = has(value, |b| b"!@#$%^&".contains(b)) && !is_mail_address(value);
    let has_mixed_run = parts(value).any(|part| part.len() >= 7 && is_mixed(part) && !is_algorithm(part));
    let has_inner_symbol = value.trim_end_matches('!').contains(['!', '@', '#', '$', '%', '^', '&']);
    // "The password is in 1Password", "密码保存在1Password里"
    if value.eq_ignore_ascii_case("1password") {
        return false;
    }
    let is_ornate =
        has_symbol && has(value, u8::is_ascii_alphabetic) && (has_digit || (has_both_cases(value) && has_inner_symbol));
    (has_mixed_run && !is_mail_address(value) && !is_file_name(value))
        || (is_ornate && value.len() >= 7)
        || is_generated(value, 12)
}

/// Whether a value is what a program would generate, with at least this many letters and digits in no order.
pub(super) fn is_generated(value: &str, shortest: usize) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = |part: &str| part.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    let disorderly = || parts(value).filter(|part| !is_words(part));
    // `Qwen2Audio7BInstruct` changes between classes often too, but most of it can be read aloud.
    let is_name = |part: &str| {
        let words = humps(part).filter(|word| word.len() >= 4 && is_word(word));
        !is_hex(part) && words.map(str::len).sum::<usize>() * 4 >= part.len() * 3
    };
    let length: usize = disorderly().filter(|part| !is_name(part)).map(str::len).sum();
    length >= shortest && disorderly().map(changes).sum::<usize>() >= 4 && !is_file_name(value)
}

/// The name of a Git commit, short or whole.
pub(super) fn is_commit(value: &str) -> bool {
    is_hex(value) && matches!(value.len(), 7..=12 | 40)
}

pub(super) fn has_both_cases(value: &str) -> bool {
    has(value, u8::is_ascii_uppercase) && has(value, u8::is_ascii_lowercase)
}

fn has(value: &str, class: fn(&u8) -> bool) -> bool {
    value.as_bytes().iter().any(class)
}

fn parts(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_alphanumeric())
}

fn is_hex(value: &str) -> bool {
    value.bytes().all(|b| b.is_ascii_hexdigit())
}

fn is_mixed(part: &str) -> bool {
    has(part, u8::is_ascii_digit) && has(part, u8::is_ascii_alphabetic)
}

fn is_mail_address(value: &str) -> bool {
    value.split_once('@').is_some_and(|(_, host)| ending(host).is_some())
}

fn is_file_name(value: &str) -> bool {
    const ENDINGS: &str =
        "md txt json yaml yml toml env pem key crt pub py js ts rs go sh sql html png jpg pdf log conf";
    ending(value).is_some_and(|ending| ENDINGS.split(' ').any(|known| known == ending))
}

/// The `com` of `example.com`.
fn ending(value: &str) -> Option<&str> {
    let (_, ending) = value.rsplit_once('.')?;
    (ending.len() >= 2 && ending.bytes().all(|b| b.is_ascii_lowercase())).then_some(ending)
}

/// One word, or several in camel case.
fn is_spelled(part: &str) -> bool {
    if !part.chars().all(char::is_alphabetic) {
        return false;
    }
    if !has(part, u8::is_ascii_lowercase) {
        return part.len() <= LONGEST_WORD;
    }
    let words: Vec<&str> = humps(part).collect();
    match words[..] {
        [word] => word.chars().count() <= LONGEST_WORD,
        _ => words.len() * 4 <= part.len() && words.iter().all(|word| is_word(word)),
    }
}

/// Whether letters can be read aloud.
fn is_word(word: &str) -> bool {
    let vowels = word.bytes().filter(|b| b"aeiouy".contains(&b.to_ascii_lowercase())).count();
    word.len() <= LONGEST_WORD && vowels * 6 >= word.len() && word.chars().all(char::is_alphabetic)
}

/// The pieces of `makeKubeConfig2`: `make`, `Kube`, `Config`, `2`.
pub(super) fn humps(part: &str) -> impl Iterator<Item = &str> {
    let is_joined = |a: &u8, b: &u8| !b.is_ascii_uppercase() && a.is_ascii_digit() == b.is_ascii_digit();
    part.as_bytes().chunk_by(is_joined).filter_map(|hump| str::from_utf8(hump).ok())
}

/// The name of a hash, cipher or encoding, such as `SHA256` or `argon2id`.
fn is_algorithm(word: &str) -> bool {
    const FAMILIES: &str =
        "aes argon base blake chacha curve ed es hs md oauth pbkdf poly ps rs rsa secp sha utf uuid uuidv x";
    let (family, variant) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()));
    let suffix = variant.trim_start_matches(|c: char| c.is_ascii_digit());
    FAMILIES.split(' ').any(|known| known.eq_ignore_ascii_case(family))
        && variant.len() - suffix.len() <= 5
        && suffix.len() <= 3
}

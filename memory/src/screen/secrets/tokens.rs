//! Tokens that their issuers mark with a prefix, and so need no label.

use std::ops::Range;

use super::value;

/// The characters that follow a prefix.
#[derive(Clone, Copy)]
enum Alphabet {
    /// Hexadecimal digits and these marks.
    Hex(&'static str),
    /// Capital letters and digits.
    Capitals,
    /// Letters and digits.
    Plain,
    /// Letters, digits and these marks.
    With(&'static str),
}

use Alphabet::{Capitals, Hex, Plain, With};

/// A longer run is data.
const LONGEST: usize = 4096;
const GITHUB: &str = "GitHub token";
const URL_SAFE: Alphabet = With("_-");
const DOTTED: Alphabet = With("_-.=");
const BASE64: Alphabet = With("+/=_-");

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Hex(marks) => byte.is_ascii_hexdigit() || marks.as_bytes().contains(&byte),
            Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Plain => byte.is_ascii_alphanumeric(),
            With(marks) => byte.is_ascii_alphanumeric() || marks.as_bytes().contains(&byte),
        }
    }
}

pub(super) struct Shape {
    pub kind: &'static str,
    pub prefixes: &'static [&'static str],
    alphabet: Alphabet,
    shortest: usize,
    longest: usize,
}

/// Issuers lengthen their tokens without notice, so a prefix that nothing else has takes any length from `shortest` on.
const fn open(kind: &'static str, prefixes: &'static [&'static str], alphabet: Alphabet, shortest: usize) -> Shape {
    Shape { kind, prefixes, alphabet, shortest, longest: LONGEST }
}

/// A prefix that words and hashes can start with, such as `ASIA` or `4b1d`, needs its exact length.
const fn exact(kind: &'static str, prefixes: &'static [&'static str], alphabet: Alphabet, length: usize) -> Shape {
    Shape { kind, prefixes, alphabet, shortest: length, longest: length }
}

pub(super) static SHAPES: &[Shape] = &[
    // Models and their hosts.
    open("API key", &["sk-"], URL_SAFE, 20),
    open("Bedrock key", &["ABSK", "bedrock-api-key-"], BASE64, 100),
    Shape { longest: 38, ..open("Hugging Face token", &["hf_", "api_org_"], Plain, 30) },
    open("service token", &["gsk_", "xai-", "pplx-", "r8_", "tvly-", "tvly-dev-", "tvly-prod-", "csk-"], Plain, 30),
    open("service token", &["nvapi-", "lsv2_pt_", "lsv2_sk_", "pcsk_", "jina_"], URL_SAFE, 40),
    // Clouds and hosts.
    exact("AWS access key", &["AKIA", "ASIA", "ABIA", "ACCA"], Capitals, 16),
    exact("AWS access key", &["A3T"], Capitals, 17),
    exact("Alibaba Cloud key", &["LTAI"], Plain, 20),
    exact("Google key", &["AIza"], URL_SAFE, 35),
    open("Google key", &["ya29.", "GOCSPX-"], DOTTED, 24),
    open("Cloudflare key", &["v1.0-"], Hex("-"), 160),
    open("DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], Plain, 30),
    open("Fly.io token", &["fo1_", "fm1a_", "fm1r_", "fm2_"], BASE64, 43),
    open("Heroku key", &["HRKU-"], URL_SAFE, 36),
    open("Netlify token", &["nfp_"], Plain, 36),
    exact("Scalingo token", &["tk-us-"], URL_SAFE, 48),
    exact("OpenShift token", &["sha256~"], URL_SAFE, 43),
    open("Tailscale key", &["tskey-"], URL_SAFE, 30),
    // Code, builds and packages.
    open(GITHUB, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Plain, 30),
    open(GITHUB, &["github_pat_"], With("_"), 40),
    open("GitLab token", &["glpat-", "gldt-", "glrt-", "glcbt-", "glptt-", "glft-", "glffct-"], DOTTED, 20),
    open("GitLab token", &["glimt-", "glagent-", "gloas-", "glsoat-", "GR1348941", "_gitlab_session="], URL_SAFE, 20),
    open("Atlassian token", &["ATATT3", "ATCTT3"], BASE64, 100),
    open("Sourcegraph token", &["sgp_", "sgp_local_"], Hex("_"), 40),
    open("package registry token", &["npm_", "rubygems_", "CLOJARS_"], Plain, 36),
    open("package registry token", &["pypi-AgE", "dckr_pat_"], URL_SAFE, 24),
    exact("Artifactory key", &["AKCp"], Plain, 69),
    exact("Artifactory key", &["cmVmd"], Plain, 59),
    exact("Octopus Deploy key", &["API-"], Capitals, 26),
    exact("Harness key", &["pat.", "sat."], DOTTED, 68),
    exact("Pulumi token", &["pul-"], Hex(""), 40),
    exact("Infracost key", &["ico-"], Plain, 32),
    open("Prefect key", &["pnu_", "pnb_"], Plain, 36),
    open("Postman key", &["PMAK-"], With("-"), 50),
    // Keepers of secrets.
    open("age key", &["AGE-SECRET-KEY-1"], Capitals, 50),
    open("1Password token", &["ops_eyJ"], BASE64, 100),
    open("Vault token", &["hvs.", "hvb.", "hvr."], URL_SAFE, 24),
    exact("Vault token", &["s."], Plain, 24),
    open("Doppler token", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], DOTTED, 40),
    // Data and monitoring.
    exact("ClickHouse key", &["4b1d"], Plain, 38),
    exact("Databricks token", &["dapi"], Hex(""), 32),
    open("PlanetScale token", &["pscale_pw_", "pscale_tkn_", "pscale_oauth_"], DOTTED, 32),
    open("Supabase key", &["sbp_", "sb_secret_"], URL_SAFE, 30),
    open("Dynatrace token", &["dt0c01.", "dt0s01."], DOTTED, 80),
    open("Grafana token", &["glc_", "glsa_", "eyJrIjoi"], BASE64, 32),
    open("Sentry token", &["sntrys_eyJ"], BASE64, 80),
    exact("Sentry token", &["sntryu_"], Hex(""), 64),
    // Payments, shops and parcels.
    open("Stripe key", &["sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "rk_prod_", "whsec_"], Plain, 16),
    open("Square token", &["sq0atp-", "sq0csp-"], URL_SAFE, 22),
    exact("Square token", &["EAAA"], URL_SAFE, 60),
    open("Flutterwave key", &["FLWSECK-", "FLWSECK_TEST-"], Plain, 12),
    open("Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], Plain, 30),
    open("shipping token", &["shippo_live_", "shippo_test_"], Plain, 40),
    exact("shipping token", &["EZAK", "EZTK"], Plain, 54),
    open("Duffel token", &["duffel_live_", "duffel_test_"], DOTTED, 40),
    // Messages and documents.
    open(
        "Slack token",
        &["xoxa-", "xoxb-", "xoxe-", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "xoxc-", "xapp-"],
        With("-"),
        18,
    ),
    open("Meta token", &["EAA"], Plain, 100),
    exact("Twilio key", &["SK"], Hex(""), 32),
    open("SendGrid key", &["SG."], DOTTED, 50),
    open("Brevo key", &["xkeysib-", "xsmtpsib-"], With("-"), 64),
    exact("Airtable token", &["pat"], With("."), 79),
    open("service token", &["lin_api_", "ntn_", "rdme_", "p8e-", "s-s4t2ud-", "s-s4t2af-"], Plain, 30),
    open("service token", &["fio-u-", "figd_"], DOTTED, 40),
    open("service token", &["sm_pat_", "sm_aat_", "sm_sat_"], Plain, 16),
    // This is `eyJ`, the start of a JSON web token, in Base64 once more.
    open("JSON web token", &["ZXlK"], BASE64, 80),
];

impl Shape {
    /// The token that starts with the prefix at this place, if it is one.
    pub(super) fn token_at(&self, line: &str, prefix: Range<usize>) -> Option<Range<usize>> {
        if !self.prefixes.contains(&&line[prefix.clone()]) || !self.may_follow(&line[..prefix.start]) {
            return None;
        }
        let rest = &line[prefix.end..];
        let length = rest.bytes().take(self.longest + 2).take_while(|byte| self.alphabet.has(*byte)).count();
        if rest[length..].starts_with(|next: char| next.is_ascii_alphanumeric()) {
            return None;
        }
        let mut body = &rest[..length];
        if body.len() != self.shortest {
            // The full stop is the sentence's.
            body = body.trim_end_matches('.');
        }
        let fits = (self.shortest..=self.longest).contains(&body.len());
        // `s.` is any variable's field as well as a prefix.
        let is_field =
            prefix.len() <= 2 && body.bytes().all(|b| b.is_ascii_alphabetic()) && !value::has_both_cases(body);
        let is_picture = [".png", ".jpg", ".gif", ".svg"].iter().any(|ending| rest[length..].starts_with(ending));
        let is_token = fits && !is_field && !is_picture && !value::is_placeholder(body) && !value::is_words(body);
        is_token.then(|| prefix.start..prefix.end + body.len())
    }

    /// A token starts a word: `task_test_…` holds no Stripe key. After `\n` or `%20` in quoted text, a word does start.
    fn may_follow(&self, before: &str) -> bool {
        match before.as_bytes() {
            // No word ends in one of its prefixes.
            _ if self.kind == GITHUB => true,
            [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
            // In Base64, such as that of a picture, these marks part no words.
            [.., last, b'+' | b'/'] if last.is_ascii_alphanumeric() => !ends_in_base64(before),
            [.., last] => !last.is_ascii_alphanumeric(),
            [] => true,
        }
    }
}

fn ends_in_base64(text: &str) -> bool {
    const LONGER_THAN_A_PATH: usize = 60;
    let tail = text.bytes().rev().take(LONGER_THAN_A_PATH);
    tail.take_while(|byte| With("+/").has(*byte)).count() == LONGER_THAN_A_PATH
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screen::{redact, secrets};

    #[test]
    fn random_tokens_of_every_shape_are_masked_whole_and_their_placeholders_pass() {
        let mut rng = fastrand::Rng::with_seed(1);
        for shape in SHAPES {
            let letters: Vec<u8> = (b'0'..=b'z').filter(|byte| shape.alphabet.has(*byte) && *byte != b'=').collect();
            for prefix in shape.prefixes {
                let length = shape.shortest.max(24).min(shape.longest);
                for _ in 0..50 {
                    let body: String = (0..length).map(|_| char::from(letters[rng.usize(..letters.len())])).collect();
                    assert_eq!(redact(&format!("Use ({prefix}{body}).")), "Use ([redacted]).", "{prefix}{body}");
                }
                for filler in ["x", "X", "0"] {
                    assert_eq!(secrets(&format!("Use {prefix}{}", filler.repeat(length))), [], "{prefix}");
                }
            }
        }
    }
}

//! The words with which notes label a secret, in the main languages.
//!
//! Only ASCII letters match in either case, so other scripts are listed as they open a sentence too.

pub(super) const PASSWORDS: &str = "password,passwd,passphrase,passcode,passwort,kennwort,mot de passe,contraseña,\
    contraseÑa,contrasena,senha,palavra-passe,wachtwoord,lösenord,passord,adgangskode,salasana,hasło,haslo,heslo,jelszó,\
    parola,şifre,Şifre,şifresi,kata sandi,mật khẩu,пароль,Пароль,ПАРОЛЬ,密码,密碼,口令,パスワード,暗証番号,비밀번호,비번,암호,\
    패스워드,كلمة المرور,كلمة السر,رمز عبور,סיסמה,पासवर्ड,รหัสผ่าน";

/// These also mean other things: "the tests pass", "`pwd` prints the folder", "la clave del éxito".
pub(super) const SHORT_PASSWORDS: &str = "pass,pwd,pw,psk,pin,mdp,clave,creds,credentials";

pub(super) const TOKENS: &str = "secret,token,apikey,accountkey,secreto,segredo,segreto,geheimnis,jeton,токен,Токен,\
    секрет,Секрет,密钥,秘钥,密鑰,金鑰,私钥,令牌,權杖,トークン,シークレット,秘密鍵,토큰,시크릿";

pub(super) const KEYS: &str =
    "key,schlüssel,clé,clef,chave,llave,chiave,sleutel,klucz,anahtarı,ключ,Ключ,キー,키,مفتاح";

/// Before "key", these leave no doubt that it is a secret.
pub(super) const SECRET_KINDS: &str = "api access secret private license licence auth encryption signing master";

/// Before a label, these say that it is none: "public key", "cache key", "page token".
pub(super) const OPEN_KINDS: &str = "public pub publishable öffentlicher публичный primary foreign sort partition unique \
    cache idempotency dedup lookup index row object bucket s3 schema project issue cite citation translation host gpg pgp \
    site page next cursor continuation csrf xsrf authenticity";

/// Before "pass", these make it a verb or a round.
pub(super) const PASSERS: &str = "test tests check checks all first second third final last must should to";

/// After a label, these lead on to what the secret opens: "the password for the NAS `…`".
pub(super) const PREPOSITIONS: &str = "for of für von pour de du del do da para di для от";

/// After a label, these say that the value is only about the secret: `TOKEN_FILE`, "password reset commit".
pub(super) const ATTRIBUTES: &str = "name names id ids file path dir url uri endpoint address contract length size count \
    limit budget usage hash hashing digest fingerprint checksum type format prefix version policy expiry expires ttl field \
    header variable var env reset commit branch ticket issue pr fix bug manager vault store stored algorithm arn ref";

/// Words that stand for a colon: "the password is", "das Passwort lautet", "changed the password to".
pub(super) const LINKS: &str = "is was now to ist lautet est es é è era jest är er это adalah là";

/// The same in scripts that put no space around them.
pub(super) const UNSPACED_LINKS: [char; 8] = ['是', '为', '為', '成', 'は', 'を', '는', '은'];

/// Whether a list with spaces between its words has this one, in any case.
pub(super) fn lists(list: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    list.split(' ').any(|listed| listed == word)
}

//! Whose commit it is: the identity that Git would give it, and the signature if Git would sign.

use std::fs;
use std::io::{IsTerminal, Seek, Write};
use std::time::Duration;

use anyhow::{Result, bail};
use git2::{Oid, Signature, Time};

use super::Repo;
use crate::atomic;
use crate::repo::git::{Attendance, git, run};

/// Holds why the last commit that should have been signed is not.
const UNSIGNED: &str = "unsigned";
/// How long a signing program gets where nobody is there to answer its prompt.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Person {
    pub name: String,
    email: String,
}

impl Person {
    fn of(signature: &Signature) -> Self {
        let [name, email] = [signature.name_bytes(), signature.email_bytes()].map(String::from_utf8_lossy);
        Self { name: name.into_owned(), email: email.into_owned() }
    }

    /// People use one name with several addresses, and the other way round.
    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name || self.email == other.email
    }
}

impl Repo {
    /// Whose a commit made here would be.
    pub fn user(&self) -> Result<Person> {
        Ok(Person::of(&self.identity("author", Time::new(0, 0))?))
    }

    pub fn author_of(&self, commit: Oid) -> Result<Person> {
        Ok(Person::of(&self.git().find_commit(commit)?.author()))
    }

    pub(super) fn commit_tree(&self, tree: &git2::Tree, parents: &[&git2::Commit], text: &str) -> Result<Oid> {
        // One time for both, whatever `GIT_AUTHOR_DATE` says: a commit with two is taken for an amended one.
        let now = Signature::now("memrepo", "memrepo@localhost")?.when();
        let author = self.identity("author", now)?;
        let committer = self.identity("committer", now)?;
        let record = self.private_path(UNSIGNED);
        if !self.objects.settings().is_some_and(|settings| settings.is_on("commit.gpgsign")) {
            _ = fs::remove_file(&record);
        } else if !self.cannot_sign.get() {
            match self.sign([&author, &committer], tree, parents, text) {
                Ok(signed) => {
                    _ = fs::remove_file(&record);
                    return Ok(signed);
                }
                // An agent's sandbox often hides the key, and its fact must still be saved.
                Err(cause) => _ = atomic::write(&record, cause.to_string().as_bytes(), atomic::Options::default()),
            }
            self.cannot_sign.set(true);
        }
        // libgit2 1.9's own `commit` reports success when the disk had no room for the object.
        let commit = self.git().commit_create_buffer(&author, &committer, text, tree, parents)?;
        Ok(self.git().odb()?.write(git2::ObjectType::Commit, &commit)?)
    }

    pub(super) fn why_unsigned(&self) -> Option<String> {
        let cause = fs::read_to_string(self.private_path(UNSIGNED)).ok()?;
        self.objects.settings()?.is_on("commit.gpgsign").then_some(cause)
    }

    /// `role` is `author` or `committer`. Where Git would refuse for want of an identity, the commit is memrepo's.
    fn identity(&self, role: &str, time: Time) -> Result<Signature<'static>> {
        let known = self.configured_identity(role).or_else(|| self.guessed_identity(role));
        let known = known.and_then(|(name, email)| Signature::new(&name, &email, &time).ok());
        Ok(known.map_or_else(|| Signature::new("memrepo", "memrepo@localhost", &time), Ok)?)
    }

    /// The usual case, which needs no further process.
    fn configured_identity(&self, role: &str) -> Option<(String, String)> {
        let Some(settings) = self.objects.settings() else {
            let user = self.git().signature().ok()?;
            return Some((user.name().ok()?.to_owned(), user.email().ok()?.to_owned()));
        };
        let field = |field: &str| {
            let configured = settings.get(&format!("{role}.{field}")).or(settings.get(&format!("user.{field}")));
            std::env::var(format!("GIT_{role}_{field}").to_uppercase()).ok().or(configured.map(str::to_owned))
        };
        field("name").zip(field("email"))
    }

    /// What Git makes of `EMAIL`, the account and the machine's name.
    fn guessed_identity(&self, role: &str) -> Option<(String, String)> {
        let output = git(&self.root).args(["var", &format!("GIT_{role}_IDENT").to_uppercase()]).output().ok()?;
        let (name, rest) = str::from_utf8(&output.stdout).ok()?.split_once(" <")?;
        Some((name.to_owned(), rest.split_once('>')?.0.to_owned()))
    }

    fn sign(&self, people: [&Signature; 2], tree: &git2::Tree, parents: &[&git2::Commit], text: &str) -> Result<Oid> {
        let mut command = git(&self.root);
        command.args(["commit-tree", "-S", &tree.id().to_string()]);
        for parent in parents {
            command.args(["-p", &parent.id().to_string()]);
        }
        for (role, person) in ["AUTHOR", "COMMITTER"].into_iter().zip(people) {
            let time = person.when();
            let zone = time.offset_minutes().abs();
            let date = format!("@{} {}{:02}{:02}", time.seconds(), time.sign(), zone / 60, zone % 60);
            command.env(format!("GIT_{role}_NAME"), person.name()?);
            command.env(format!("GIT_{role}_EMAIL"), person.email()?);
            command.env(format!("GIT_{role}_DATE"), date);
        }
        let mut message = tempfile::tempfile_in(self.git().path())?;
        message.write_all(text.as_bytes())?;
        message.rewind()?;
        let is_attended = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        let attendance = if is_attended { Attendance::Terminal } else { Attendance::Unattended(PATIENCE) };
        let finished = run(command.stdin(message), attendance, &[])?;
        match finished.status {
            None => bail!("nothing for {} s, and may be waiting for a passphrase", PATIENCE.as_secs()),
            Some(status) if status.success() => Ok(finished.stdout.trim().parse()?),
            Some(_) => bail!("{}", finished.complaint),
        }
    }
}

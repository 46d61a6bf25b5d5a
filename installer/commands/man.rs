use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;

use super::Outcome;
use crate::app::App;
use crate::app::output::Output;
use crate::cli::Cli;

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  memrepo man > ~/.local/share/man/man1/memrepo.1")]
pub struct Args {}

impl Args {
    pub fn run(self, _: &mut App) -> Result<Outcome> {
        let (mut page, command) = (Vec::new(), Cli::command());
        let main = Man::new(command.clone());
        main.render_title(&mut page)?;
        main.render_name_section(&mut page)?;
        main.render_synopsis_section(&mut page)?;
        main.render_options_section(&mut page)?;
        // One page holds every command, where the default would refer to a page for each.
        for subcommand in command.get_subcommands() {
            let (mut section, man) = (Vec::new(), Man::new(subcommand.clone()));
            man.render_synopsis_section(&mut section)?;
            man.render_description_section(&mut section)?;
            man.render_options_section(&mut section)?;
            man.render_extra_section(&mut section)?;
            page.extend(format!(".SH \"MEMREPO {}\"\n", subcommand.get_name().to_uppercase()).bytes());
            page.extend(String::from_utf8(section)?.replace(".SH EXTRA", ".PP").replace(".SH ", ".SS ").bytes());
        }
        Output::raw(&page);
        Ok(Outcome::Done)
    }
}

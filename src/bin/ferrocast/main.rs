//! The command line. It turns arguments into library calls and results into text, files and plots.

mod arguments;
mod commands;
mod console;
mod files;
mod layout;
mod plot;
mod progress;
mod settings;

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser};
use ferrocast::ErrorKind;

use arguments::Command;
use console::Console;

/// A long flag that resembles none of ours is most likely a setting, if the command takes any.
fn command() -> Command {
    Command::try_parse().unwrap_or_else(|mut error| {
        let is_long = error.get(ContextKind::InvalidArg).is_some_and(|flag| flag.to_string().starts_with("--"));
        let is_unknown = error.kind() == clap::error::ErrorKind::UnknownArgument;
        if is_unknown && is_long && error.get(ContextKind::Suggested).is_some() && takes_settings() {
            let tip = "most settings have no flag of their own, and are given like this: --set data.target=sales";
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error.exit()
    })
}

fn takes_settings() -> bool {
    let (all, name) = (Command::command(), std::env::args_os().nth(1).unwrap_or_default());
    all.find_subcommand(name).is_some_and(|own| own.get_arguments().any(|flag| flag.get_long() == Some("set")))
}

fn main() -> ExitCode {
    let console = &mut Console::default();
    let succeed = |()| ExitCode::SUCCESS;
    let outcome = match command() {
        Command::Forecast(arguments) => commands::forecast(&arguments, console).map(succeed),
        Command::Fit(arguments) => commands::fit(&arguments, console).map(succeed),
        Command::Predict(arguments) => commands::predict(&arguments, console).map(succeed),
        Command::Evaluate(arguments) => commands::evaluate(&arguments, console).map(succeed),
        Command::Backtest(arguments) => commands::backtest(&arguments, console).map(succeed),
        Command::Prepare(arguments) => commands::prepare(&arguments, console).map(succeed),
        Command::Inspect(arguments) => commands::inspect(&arguments, console).map(succeed),
        Command::Compare(arguments) => commands::compare(&arguments, console),
        Command::Holidays(arguments) => commands::holidays(&arguments, console).map(succeed),
        Command::Devices { json } => commands::devices(json, console).map(succeed),
    };
    outcome.unwrap_or_else(|error| {
        console.note(format_args!("error: {error}"));
        use ErrorKind::{Argument, Config, Data, Format, Limit, NotFound};
        match error.kind() {
            Argument | Config | Data | Format | Limit | NotFound => ExitCode::from(2),
            _ => ExitCode::FAILURE,
        }
    })
}

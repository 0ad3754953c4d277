//! Turns what `ide` gives into the protocol's types.

use super::client::Client;
use super::positions::Lines;
use crate::ide::{Description, Heading, Kind, SignatureHelp};
use gen_lsp_types as lsp;
use gen_lsp_types::{CompletionItemKind, MarkupContent, MarkupKind, SymbolKind};
use plait::snake::syntax::Span;

fn markup(client: Client, value: String) -> MarkupContent {
    MarkupContent {
        kind: if client.shows_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText },
        value,
    }
}

fn documentation(client: Client, doc: String) -> Option<lsp::Documentation> {
    (!doc.is_empty()).then(|| markup(client, doc).into())
}

pub fn hover(client: Client, range: lsp::Range, descriptions: &[Description]) -> lsp::Hover {
    let mut parts = Vec::new();
    for Description { heading, doc, .. } in descriptions {
        parts.push(if client.shows_markdown { format!("```snake\n{heading}\n```") } else { heading.clone() });
        parts.extend((!doc.is_empty()).then(|| doc.clone()));
    }
    lsp::Hover { contents: markup(client, parts.join("\n\n")).into(), range: Some(range) }
}

/// `rank` is its place in the list.
pub fn completion_item(
    client: Client,
    range: lsp::Range,
    rank: usize,
    (label, Description { kind, heading, doc }): (String, Description),
) -> lsp::CompletionItem {
    lsp::CompletionItem {
        kind: Some(kinds_of(kind).0),
        detail: heading.lines().next().map(str::to_owned),
        documentation: documentation(client, doc),
        sort_text: Some(format!("{rank:05}")),
        text_edit: Some(lsp::TextEdit::new(range, label.clone()).into()),
        label,
        ..Default::default()
    }
}

pub fn signature_help(
    client: Client,
    SignatureHelp { signatures, active, argument }: SignatureHelp,
) -> lsp::SignatureHelp {
    // One that is out of range marks no parameter.
    let parameter_in = |index: usize| {
        Some(lsp::ActiveParameter::Int(signatures[index].parameter_for(argument).unwrap_or(argument) as u32))
    };
    let mut converted = Vec::new();
    for (index, signature) in signatures.iter().enumerate() {
        let column_of = |offset| client.encoding.length_of(&signature.label[..offset]);
        let parameters = signature.parameters.iter().map(|bytes| {
            let label = match client.takes_parameter_offsets {
                true => (column_of(bytes.start), column_of(bytes.end)).into(),
                false => signature.label[bytes.clone()].to_owned().into(),
            };
            lsp::ParameterInformation { label, documentation: None }
        });
        converted.push(lsp::SignatureInformation {
            label: signature.label.clone(),
            documentation: documentation(client, signature.doc.clone()),
            parameters: Some(parameters.collect()),
            active_parameter: parameter_in(index),
        });
    }
    lsp::SignatureHelp::new(converted, Some(active as u32), parameter_in(active))
}

#[expect(deprecated, reason = "the struct has no default")]
pub fn document_symbol(heading: &Heading, lines: &Lines) -> lsp::DocumentSymbol {
    let members: Vec<_> = heading.members.iter().map(|member| document_symbol(member, lines)).collect();
    lsp::DocumentSymbol {
        name: heading.name.clone(),
        detail: Some(heading.detail.clone()),
        kind: kinds_of(heading.kind).1,
        tags: None,
        deprecated: None,
        range: lines.range(heading.whole),
        selection_range: lines.range(heading.place.span),
        children: (!members.is_empty()).then_some(members),
    }
}

#[expect(deprecated, reason = "the struct has no default")]
pub fn symbol_information(heading: &Heading, location: lsp::Location) -> lsp::SymbolInformation {
    let Heading { name, kind, parent, .. } = heading;
    let base = lsp::BaseSymbolInformation::new(name.clone(), kinds_of(*kind).1, None, parent.clone());
    lsp::SymbolInformation { deprecated: None, location, base_symbol_information: base }
}

/// It replaces whole lines, from the first that differs to the last, so that the editor keeps its marks on the others.
pub fn edit_between(client: Client, old: &str, new: &str) -> Option<lsp::TextEdit> {
    fn shared_length<'t>(old: impl Iterator<Item = &'t str>, new: impl Iterator<Item = &'t str>) -> usize {
        old.zip(new).take_while(|(one, other)| one == other).map(|(line, _)| line.len()).sum()
    }
    let start = shared_length(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let tail =
        shared_length(old[start..].split_inclusive('\n').rev(), new[start..].split_inclusive('\n').rev());
    let range = Lines::new(old, client.encoding).range(Span::new(start, old.len() - tail));
    (old != new).then(|| lsp::TextEdit::new(range, new[start..new.len() - tail].to_owned()))
}

fn kinds_of(kind: Kind) -> (CompletionItemKind, SymbolKind) {
    match kind {
        Kind::Function => (CompletionItemKind::Function, SymbolKind::Function),
        Kind::Method => (CompletionItemKind::Method, SymbolKind::Method),
        Kind::Class => (CompletionItemKind::Class, SymbolKind::Class),
        Kind::Struct => (CompletionItemKind::Struct, SymbolKind::Struct),
        Kind::Enum => (CompletionItemKind::Enum, SymbolKind::Enum),
        Kind::EnumMember => (CompletionItemKind::EnumMember, SymbolKind::EnumMember),
        Kind::Field => (CompletionItemKind::Field, SymbolKind::Field),
        Kind::Property => (CompletionItemKind::Property, SymbolKind::Property),
        Kind::Variable | Kind::Parameter => (CompletionItemKind::Variable, SymbolKind::Variable),
        Kind::Constant => (CompletionItemKind::Constant, SymbolKind::Constant),
        Kind::Module => (CompletionItemKind::Module, SymbolKind::Module),
        Kind::Event => (CompletionItemKind::Event, SymbolKind::Event),
        Kind::Keyword => (CompletionItemKind::Keyword, SymbolKind::Key),
    }
}

//! Markdown as a tree of a few harmless elements. The page builds those one by one, and never parses HTML.
//!
//! The tree has every character of the text, since `__init__.py` and `C:\.ssh` are Markdown too.

use memrepo_memory::format::link;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use serde::Serialize;

use super::Masked;

/// What is nested deeper than this loses its markup, so that no text can exhaust a stack.
const DEEPEST: usize = 24;
const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

#[derive(Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Element(Element),
}

#[derive(Default, Serialize)]
pub struct Element {
    tag: &'static str,
    children: Vec<Node>,
    /// Where a link to the web leads.
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<Masked>,
    /// Where a link to a note leads, as a place among the page's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<usize>,
}

/// Finds the file that a link names. With `true`, it is written as `[title](target)`.
pub type FindFile<'a> = &'a dyn Fn(&str, bool) -> Option<usize>;

/// `None` for a text that has no markup, as most have not.
pub fn of(Masked(text): &Masked, find_file: FindFile) -> Option<Vec<Node>> {
    if !text.contains(['*', '`', '[', '<', '|', '~']) {
        return None;
    }
    let links = link::links(text);
    let mut tree = Tree { text, done: 0, open: vec![Element::default()] };
    // For each tag that has begun and not ended, whether it has an element.
    let mut begun = Vec::new();
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_WIKILINKS).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                let element = match tag {
                    // `[[ -f x ]]` is shell.
                    Tag::Link { link_type: LinkType::WikiLink { .. }, .. } => {
                        let link = links.iter().find(|link| link.range.start == range.start);
                        link.map(|link| to_note(find_file(link.target, false)))
                    }
                    Tag::Strong if !text[range.clone()].starts_with('*') => None,
                    tag => element(tag, find_file),
                };
                let element = element.filter(|_| tree.open.len() < DEEPEST);
                begun.push(element.is_some());
                element.into_iter().for_each(|element| tree.start(range.start, element));
            }
            Event::End(_) if begun.pop() == Some(true) => tree.end(range.end),
            Event::Code(_) => {
                tree.start(range.start, Element::new("code"));
                tree.end(range.end);
            }
            _ => {}
        }
    }
    tree.take_text(text.len());
    tree.open.pop().map(|root| root.children)
}

fn element(tag: Tag, find_file: FindFile) -> Option<Element> {
    Some(match tag {
        Tag::Link { link_type: LinkType::Email, dest_url, .. } => to_address(&format!("mailto:{dest_url}")),
        Tag::Link { dest_url, .. } if SCHEMES.iter().any(|scheme| dest_url.starts_with(scheme)) => {
            to_address(&dest_url)
        }
        Tag::Link { dest_url, .. } => to_note(find_file(dest_url.split('#').next().unwrap_or_default(), true)),
        Tag::CodeBlock(_) | Tag::Table(_) => Element::new("pre"),
        Tag::Strong => Element::new("strong"),
        _ => return None,
    })
}

fn to_address(address: &str) -> Element {
    Element { href: Some(Masked::of(address)), ..Element::new("a") }
}

fn to_note(file: Option<usize>) -> Element {
    Element { file, ..Element::new("a") }
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self { tag, ..Self::default() }
    }
}

struct Tree<'a> {
    text: &'a str,
    /// How much of the text is in the tree.
    done: usize,
    /// The elements that have begun and not ended, the root first.
    open: Vec<Element>,
}

impl Tree<'_> {
    fn take_text(&mut self, end: usize) {
        if let Some(parent) = self.open.last_mut().filter(|_| end > self.done) {
            parent.children.push(Node::Text(self.text[self.done..end].to_owned()));
            self.done = end;
        }
    }

    fn start(&mut self, at: usize, element: Element) {
        self.take_text(at);
        self.open.push(element);
    }

    fn end(&mut self, at: usize) {
        self.take_text(at);
        if let Some(element) = self.open.pop()
            && let Some(parent) = self.open.last_mut()
        {
            parent.children.push(Node::Element(element));
        }
    }
}

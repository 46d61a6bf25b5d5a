//! Markdown as a tree of a few harmless elements. The page builds those one by one, and never parses HTML.

use memrepo_memory::format::link;
use memrepo_memory::screen::printable;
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
    href: Option<String>,
    /// Where a link to a note leads, as a place among the page's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<usize>,
    /// A numbered list's first number.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
}

/// Finds the file that a link names. With `true`, it is written as `[title](target)`.
pub type FindFile<'a> = &'a dyn Fn(&str, bool) -> Option<usize>;

/// `None` for a text that has no markup, as most have not.
pub fn of(Masked(text): &Masked, find_file: FindFile) -> Option<Vec<Node>> {
    let is_sign = |byte: u8| matches!(byte, b'*' | b'_' | b'`' | b'[' | b'<' | b'\\' | b'&' | b'~' | b'\n');
    if text.starts_with(char::is_alphabetic) && !text.bytes().any(is_sign) {
        return None;
    }
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_WIKILINKS;
    let links = link::links(text);
    let mut tree = Tree { open: vec![Element::default()], too_deep: 0 };
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match event {
            Event::Start(Tag::Link { link_type: LinkType::WikiLink { .. }, .. }) => {
                // `[[ -f x ]]` is shell, and is shown as it was written.
                tree.start(match links.iter().find(|link| link.range.start == range.start) {
                    Some(link) => to_note(find_file(link.target, false)),
                    None => Element::new("brackets"),
                });
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                tree.start(Element::new("span"));
                tree.text(&format!("(image at {dest_url}) "));
            }
            Event::Start(tag) => tree.start(element(tag, find_file)),
            Event::End(_) => tree.end(),
            Event::Code(code) => tree.leaf("code", &code),
            Event::SoftBreak | Event::HardBreak => tree.leaf("br", ""),
            Event::Rule => tree.leaf("hr", ""),
            Event::TaskListMarker(is_done) => tree.text(if is_done { "☑ " } else { "☐ " }),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => tree.text(&text),
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => tree.text(&text[range]),
        }
    }
    let mut root = tree.open.pop()?;
    if text.contains(['&', '\\']) {
        root.mask();
    }
    // A text that only defines a link, such as `[wiki]: https://example.com`, would show as nothing.
    (!root.children.is_empty()).then_some(root.children)
}

fn element(tag: Tag, find_file: FindFile) -> Element {
    Element::new(match tag {
        Tag::Link { link_type: LinkType::Email, dest_url, .. } => return to_address(format!("mailto:{dest_url}")),
        Tag::Link { dest_url, .. } if SCHEMES.iter().any(|scheme| dest_url.starts_with(scheme)) => {
            return to_address(dest_url.into_string());
        }
        Tag::Link { dest_url, .. } => return to_note(find_file(dest_url.split('#').next().unwrap_or_default(), true)),
        Tag::List(Some(start)) => return Element { start: Some(start), ..Element::new("ol") },
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Paragraph => "p",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "s",
        _ => "span",
    })
}

fn to_address(address: String) -> Element {
    Element { href: Some(address), ..Element::new("a") }
}

fn to_note(file: Option<usize>) -> Element {
    Element { file, ..Element::new("a") }
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self { tag, ..Self::default() }
    }

    /// Markdown's escapes can spell what masking has not seen: `&#x202e;` becomes a hidden character.
    fn mask(&mut self) {
        self.href = self.href.as_deref().map(printable);
        for child in &mut self.children {
            match child {
                Node::Text(text) => *text = printable(text),
                Node::Element(element) => element.mask(),
            }
        }
    }
}

struct Tree {
    /// The elements that have begun and not ended, the root first.
    open: Vec<Element>,
    too_deep: usize,
}

impl Tree {
    fn start(&mut self, element: Element) {
        if self.open.len() < DEEPEST { self.open.push(element) } else { self.too_deep += 1 }
    }

    fn end(&mut self) {
        if self.too_deep > 0 {
            self.too_deep -= 1;
        } else if let Some(element) = self.open.pop()
            && let Some(parent) = self.open.last_mut()
        {
            parent.children.push(Node::Element(element));
        }
    }

    fn text(&mut self, text: &str) {
        let Some(parent) = self.open.last_mut().filter(|_| !text.is_empty()) else { return };
        match parent.children.last_mut() {
            Some(Node::Text(earlier)) => earlier.push_str(text),
            _ => parent.children.push(Node::Text(text.to_owned())),
        }
    }

    fn leaf(&mut self, tag: &'static str, text: &str) {
        self.start(Element::new(tag));
        self.text(text);
        self.end();
    }
}

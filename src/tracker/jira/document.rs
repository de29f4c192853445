//! The Markdown that flakeward writes, as Jira Cloud's document format. No text becomes a mention or a macro there.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

/// A node that is still being filled.
struct Open {
    kind: &'static str,
    attrs: Option<Value>,
    content: Vec<Value>,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    /// The styles that hold for the text at hand.
    marks: Vec<Value>,
    is_in_table_head: bool,
}

pub fn from_markdown(markdown: &str) -> Value {
    let mut builder = Builder::default();
    builder.start("doc", None);
    Parser::new_ext(markdown, Options::ENABLE_TABLES).for_each(|event| builder.read(event));
    let content = builder.open.into_iter().next().map(|root| root.content).unwrap_or_default();
    json!({ "version": 1, "type": "doc", "content": content })
}

pub fn code_block(text: &str) -> Value {
    json!({ "type": "codeBlock", "content": [{ "type": "text", "text": text }] })
}

/// All the text in a node.
pub fn text_of(node: &Value) -> String {
    let inner = node["content"].as_array().into_iter().flatten().map(text_of);
    node["text"].as_str().map(String::from).into_iter().chain(inner).collect()
}

impl Builder {
    fn read(&mut self, event: Event) {
        match event {
            Event::Start(Tag::Strong) => self.marks.push(json!({ "type": "strong" })),
            Event::Start(Tag::Emphasis) => self.marks.push(json!({ "type": "em" })),
            Event::Start(Tag::Link { dest_url, .. }) => {
                self.marks.push(json!({ "type": "link", "attrs": { "href": &*dest_url } }));
            }
            Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Link) => drop(self.marks.pop()),
            Event::Start(Tag::Paragraph) => self.start("paragraph", None),
            Event::Start(Tag::Heading { level, .. }) => {
                self.start("heading", Some(json!({ "level": level.max(HeadingLevel::H3) as u8 })));
            }
            Event::Start(Tag::CodeBlock(_)) => self.start("codeBlock", None),
            Event::Start(Tag::List(_)) => self.start("bulletList", None),
            Event::Start(Tag::Item) => self.start("listItem", None),
            Event::Start(Tag::Table(_)) => self.start("table", None),
            Event::Start(row @ (Tag::TableHead | Tag::TableRow)) => {
                self.is_in_table_head = row == Tag::TableHead;
                self.start("tableRow", None);
            }
            Event::Start(Tag::TableCell) => {
                self.start(if self.is_in_table_head { "tableHeader" } else { "tableCell" }, None)
            }
            Event::End(
                TagEnd::Paragraph
                | TagEnd::Heading(_)
                | TagEnd::CodeBlock
                | TagEnd::List(_)
                | TagEnd::Item
                | TagEnd::Table
                | TagEnd::TableHead
                | TagEnd::TableRow
                | TagEnd::TableCell,
            ) => self.end(),
            Event::Text(text) => self.text(&text, self.marks.clone()),
            Event::Code(text) => self.text(&text, vec![json!({ "type": "code" })]),
            Event::SoftBreak | Event::HardBreak => self.text(" ", Vec::new()),
            // The only HTML is flakeward's own, and this is the only text in it.
            Event::Html(html) => {
                if let Some((title, _)) =
                    html.split_once("<summary>").and_then(|(_, rest)| rest.split_once("</summary>"))
                {
                    self.start("paragraph", None);
                    self.text(title, vec![json!({ "type": "strong" })]);
                    self.end();
                }
            }
            _ => {}
        }
    }

    fn start(&mut self, kind: &'static str, attrs: Option<Value>) {
        self.open.push(Open { kind, attrs, content: Vec::new() });
    }

    fn end(&mut self) {
        let Some(Open { kind, attrs, mut content }) = self.open.pop() else { return };
        if matches!(kind, "listItem" | "tableHeader" | "tableCell") {
            // These take blocks alone, and Markdown gives them bare text.
            let blocks = content.split_off(content.iter().take_while(|node| node["type"] == "text").count());
            let first =
                (!content.is_empty() || blocks.is_empty()).then(|| json!({ "type": "paragraph", "content": content }));
            content = first.into_iter().chain(blocks).collect();
        } else if kind == "codeBlock" {
            let text: String = content.iter().map(text_of).collect();
            content = Some(text.trim_end())
                .filter(|text| !text.is_empty())
                .map(|text| json!({ "type": "text", "text": text }))
                .into_iter()
                .collect();
        }
        let mut node = json!({ "type": kind, "content": content });
        if let Some(attrs) = attrs {
            node["attrs"] = attrs;
        }
        self.add(node);
    }

    fn text(&mut self, text: &str, marks: Vec<Value>) {
        match (text, marks.as_slice()) {
            ("", _) => {}
            (_, []) => self.add(json!({ "type": "text", "text": text })),
            _ => self.add(json!({ "type": "text", "text": text, "marks": marks })),
        }
    }

    /// Each escape ends a piece of text in Markdown, and every node counts against Jira's limit.
    fn add(&mut self, node: Value) {
        let Some(Open { content, .. }) = self.open.last_mut() else { return };
        match (content.last_mut(), node["text"].as_str()) {
            (Some(last), Some(more)) if last["type"] == "text" && last["marks"] == node["marks"] => {
                last["text"] = (text_of(last) + more).into();
            }
            _ => content.push(node),
        }
    }
}

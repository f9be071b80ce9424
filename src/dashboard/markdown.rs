//! Markdown as HTML that can do nothing: it runs no script and loads nothing.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

/// Raw HTML stays text. So does an image, and any link that does not lead to the web.
pub(super) fn inert_html(markdown: &str) -> String {
    // For each open link or image: its address, if that is shown as text.
    let mut addresses = Vec::new();
    let inert = |event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
        }
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::Start(Tag::Link { ref dest_url, .. }) if is_web(dest_url) => {
            addresses.push(None);
            event
        }
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            addresses.push(Some(dest_url));
            Event::Text("".into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => match addresses.pop().flatten() {
            Some(address) => Event::Text(format!(" ({address})").into()),
            None => event,
        },
        // Alignment is an inline style, which the page's policy forbids.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        event => event,
    };
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut page = String::new();
    html::push_html(&mut page, events.map(inert));
    page
}

fn is_web(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

#[cfg(test)]
mod tests {
    use super::inert_html;

    #[test]
    fn only_formatting_and_web_links_become_markup() {
        for (markdown, html) in [
            ("**a** `<b>`", "<p><strong>a</strong> <code>&lt;b&gt;</code></p>"),
            ("a <img src=x onerror=y>", "<p>a &lt;img src=x onerror=y&gt;</p>"),
            ("<script>x</script>", "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>"),
            ("[a](JavaScript:x)", "<p>a (JavaScript:x)</p>"),
            ("[a](&#106;avascript:x)", "<p>a (javascript:x)</p>"),
            ("[a](//host.example)", "<p>a (//host.example)</p>"),
            ("![a](https://a.example/b.png)", "<p>a (https://a.example/b.png)</p>"),
            ("[![a](b)](https://a.example)", "<p><a href=\"https://a.example\">a (b)</a></p>"),
            ("```card open\na\n```", "<pre><code>a\n</code></pre>"),
        ] {
            assert_eq!(inert_html(markdown).trim_end(), html);
        }
    }
}

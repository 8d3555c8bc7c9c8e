// The manual's links name files of the repository. In rustdoc, those to a page lead to its module.
// The other files are not published with it, so only the link's or the picture's words are kept.
for (const element of document.querySelectorAll(".docblock a[href], .docblock img")) {
    const target = element.getAttribute("href") ?? element.getAttribute("src");
    const page = target.match(/^(?:docs\/)?([a-z-]+)\.md(#.*)?$/);
    if (page) {
        element.href = `../${page[1].replaceAll("-", "_")}/index.html${page[2] ?? ""}`;
    } else if (!/^(#|https?:)|\.html(#|$)/.test(target)) {
        element.replaceWith(...(element.alt ? [element.alt] : element.childNodes));
    }
}

// The page's HTML as it is shown: shadow trees in place, and what a style sheet hides marked as hidden.
// Null if it is larger than maxBytes.
(maxBytes) => {
  const inert = document.implementation.createHTMLDocument();
  const neverShown = "head, head *, script, style, template, noscript, link, meta, source";

  const isHidden = (node) =>
    node instanceof HTMLElement &&
    getComputedStyle(node).display === "none" &&
    !node.matches(`${neverShown}, [role=tabpanel]`);

  const childrenOf = (node) => {
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  };

  // Bundles and state can outweigh the page. Scripts of other types hold metadata and formulas.
  const isCode = (node) =>
    node instanceof HTMLStyleElement ||
    (node instanceof HTMLScriptElement && /^$|module|javascript/i.test(node.type));

  const copyInto = (parent, node) => {
    if (node instanceof HTMLSlotElement) {
      for (const child of childrenOf(node)) copyInto(parent, child);
    } else if (!isCode(node)) {
      const copy = parent.appendChild(inert.importNode(node, false));
      if (isHidden(node)) copy.setAttribute("hidden", "");
      for (const child of childrenOf(node)) copyInto(copy, child);
    }
  };

  const holder = inert.createElement("div");
  if (document.documentElement) copyInto(holder, document.documentElement);
  const html = holder.innerHTML.toWellFormed();
  return html.length > maxBytes || new Blob([html]).size > maxBytes ? null : html;
}

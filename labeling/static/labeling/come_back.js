// The rating page leaves a crowd rater's personal link in this tab's storage, for when their login has expired.
try {
  const link = sessionStorage.getItem("trigpoint:way-back");
  document.querySelector("#way-back a").href = link ?? "";
  document.getElementById("way-back").hidden = !link;
} catch { /* Storage is switched off, and the page names the other ways. */ }

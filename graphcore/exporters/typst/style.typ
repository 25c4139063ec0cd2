// What the book and "About me" share. pdf.py passes the data as JSON.

#let data = json(bytes(sys.inputs.data))
#let green = rgb("#1f5f57")
#let soft = rgb("#56625e")

#let styled(title, body) = {
  set document(title: data.name + " – " + title)
  set page(paper: if data.paper == "letter" { "us-letter" } else { "a4" })
  set text(font: ("Libertinus Serif", "FiraGO"), lang: data.language, fill: rgb("#1a2220"))
  // A word too long for the line, such as a web address, may break anywhere.
  show regex("\S{45,}"): long => long.text.clusters().join(sym.zws)
  body
}

// The name at the largest size at which its longest word fits. No word of it breaks, even at a hyphen.
#let whole-name(largest) = layout(room => {
  let words = data.name.split()
  let widest = calc.max(1pt, ..words.map(word => measure(text(largest, word)).width))
  let all = calc.max(1pt, measure(text(largest, data.name)).width)
  set text(largest * calc.min(1, 0.98 * room.width / widest, 2.4 * room.width / all), fill: green)
  set par(leading: 0.4em)
  show regex("\S+[-‐]\S+"): box
  words.join(" ")
})

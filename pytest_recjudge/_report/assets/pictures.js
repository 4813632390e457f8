// Pictures, from the copies that the page holds. One that it lacks is a box that says why.

const { h, load } = recjudge;

const ABSENCES = {
  address: "On the web",
  gone: "File missing, unreadable or changed",
  left_out: "Left out, to keep the page small",
};

/** `found` is an entry of `Thumbnails.find`. An address is only ever a link, which the reader may follow. */
function picture(found, absences = ABSENCES) {
  const { name, absence, block, place } = found;
  if (absence === "address") return h("a.picture.absent", { href: name, title: name, target: "_blank", rel: "noreferrer" }, absences.address, " ↗");
  if (absence) return h("span.picture.absent", { title: name }, absences[absence]);
  const image = h("img.picture", { alt: name, title: name });
  load(`pictures-${block}`).then((urls) => (image.src = urls[place]));
  return image;
}

Object.assign(recjudge, { picture });

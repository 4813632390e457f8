// The page of `recjudge trend`.

const sets = await recjudge.load("trend");
document.getElementById("trend").replaceChildren(...sets.map(recjudge.recordingsView));

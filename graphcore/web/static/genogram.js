// Fits the drawing to the screen if its text stays readable. Otherwise it opens on the patient.
const SMALLEST_SCALE = 0.65;
const frame = document.getElementById("drawing");

if (frame) {
  const fit = document.getElementById("fit");
  const showPatient = () => {
    const patient = frame.querySelector('[href="#self"]').getBoundingClientRect();
    frame.scrollLeft += patient.x + patient.width / 2 - frame.getBoundingClientRect().x - frame.clientWidth / 2;
  };
  fit.checked = frame.clientWidth >= SMALLEST_SCALE * frame.firstElementChild.width.baseVal.value;
  fit.addEventListener("change", showPatient);
  showPatient();
}

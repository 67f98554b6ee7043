/** Keep a form's [data-of-collection] filled from the template of the chosen collection. */
export function followCollection(form) {
  const update = () => {
    const { value } = form.elements.collection;
    const own = [...form.querySelectorAll("template")].find((each) => each.dataset.collection === value);
    form.querySelector("[data-of-collection]").replaceChildren(own.content.cloneNode(true));
  };
  form.elements.collection.addEventListener("change", update);
  addEventListener("pageshow", update); // By then, the browser has restored the form.
  update();
}

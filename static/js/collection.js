import { setUpAsking } from "./ask.js";
import "./gallery.js";

setUpAsking(document.getElementById("ask"));

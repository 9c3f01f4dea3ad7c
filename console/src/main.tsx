import { PLACES, ROUTES } from "./routes";
import { Frame } from "./shell/Frame";
import { start } from "./shell/start";

start(() => <Frame places={PLACES} />, ROUTES);

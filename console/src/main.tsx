import { PLACES, ROUTES } from "./routes";
import { Frame } from "./shell/Frame";
import { Palette } from "./shell/Palette";
import { start } from "./shell/start";

function Console() {
  return (
    <Frame places={PLACES}>
      <Palette places={PLACES} />
    </Frame>
  );
}

start(Console, ROUTES);

// Paints the shapes of `src/web/shapes.rs` on a canvas.

const [DISC, RING, BLOCK, LINE, IMAGE] = [0, 1, 2, 3, 4];
/** More pixels than this to a CSS pixel cost a phone much, and show little. */
const MOST_DENSITY = 2;
/** A canvas for each of a picture's images, kept from frame to frame. */
const layers = [];

const css = (rgba) => `rgb(${rgba & 255} ${(rgba >> 8) & 255} ${(rgba >> 16) & 255} / ${(rgba >>> 24) / 255})`;

function resize(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

function paintImage(pen, index, [x, y, width, height, columns, rows, isSmooth], texels) {
  const layer = (layers[index] ??= document.createElement("canvas"));
  resize(layer, columns, rows);
  layer.getContext("2d").putImageData(new ImageData(texels, columns, rows), 0, 0);
  pen.imageSmoothingEnabled = Boolean(isSmooth);
  pen.drawImage(layer, x, y, width, height);
}

export function paint(canvas, buffer) {
  const density = Math.min(devicePixelRatio, MOST_DENSITY);
  resize(canvas, Math.round(canvas.clientWidth * density), Math.round(canvas.clientHeight * density));
  const pen = canvas.getContext("2d");
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);

  const [words, floats] = [new Uint32Array(buffer), new Float32Array(buffer)];
  let [images, lastColour] = [0, null];
  for (let at = 0; at < words.length; ) {
    const [kind, colour, count] = [words[at], words[at + 1], words[at + 2]];
    const numbers = floats.subarray(at + 3, (at += 3 + count));
    if (colour !== lastColour) pen.fillStyle = pen.strokeStyle = css((lastColour = colour));
    pen.beginPath();
    if (kind === DISC) {
      pen.arc(numbers[0], numbers[1], numbers[2], 0, 2 * Math.PI);
      pen.fill();
    } else if (kind === BLOCK) {
      pen.fillRect(numbers[0], numbers[1], numbers[2], numbers[3]);
    } else if (kind === RING || kind === LINE) {
      pen.lineWidth = numbers[0];
      if (kind === RING) pen.arc(numbers[1], numbers[2], numbers[3], 0, 2 * Math.PI);
      else for (let point = 1; point < count; point += 2) pen.lineTo(numbers[point], numbers[point + 1]);
      pen.stroke();
    } else if (kind === IMAGE) {
      const texels = numbers[4] * numbers[5];
      paintImage(pen, images++, numbers, new Uint8ClampedArray(buffer, 4 * at, 4 * texels));
      at += texels;
    }
  }
}

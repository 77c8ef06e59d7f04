// Scales one image down, in a thread of its own. It ends with an error if the image cannot be decoded.
const { parentPort, workerData } = require('node:worker_threads');

/** @type {{library: string, data: string, side: number, bytes: number}} */
const { library, data, side, bytes } = workerData;
const { PhotonImage, resize, SamplingFilter } = require(library);

const JPEG_QUALITIES = [85, 60, 35];

const content = Buffer.from(data, 'base64');
const original = PhotonImage.new_from_byteslice(content);
const factor = Math.min(1, side / Math.max(original.get_width(), original.get_height()));
const width = Math.max(1, Math.round(original.get_width() * factor));
const height = Math.max(1, Math.round(original.get_height() * factor));
const scaled = factor < 1 ? resize(original, width, height, SamplingFilter.Triangle) : original;

/** JPEG has no transparency, and dark lines on a transparent ground would end up on black. */
function onWhite() {
  const pixels = Buffer.from(scaled.get_raw_pixels());
  for (let at = 0; at < pixels.length; at++) {
    const opacity = pixels.readUInt8(at | 3) / 255;
    pixels[at] = at % 4 === 3 ? 255 : Math.round(255 - (255 - pixels.readUInt8(at)) * opacity);
  }
  return new PhotonImage(pixels, width, height);
}

/** A camera's JPEG says in its Exif segment which way is up, so the copy gets the same segment. */
function exifSegment() {
  const match = /^\xff\xd8.*?\xff\xe1..Exif\0\0/s.exec(content.toString('latin1', 0, 65_536));
  if (!match) return Buffer.alloc(0);
  const start = match[0].length - 10;
  return content.subarray(start, start + 2 + content.readUInt16BE(start + 2));
}

/** From the best to the smallest. PNG keeps a screenshot's text sharp. */
function* encodings() {
  if (content[0] !== 0xff) yield { mediaType: 'image/png', file: Buffer.from(scaled.get_bytes()) };
  const opaque = onWhite();
  for (const quality of JPEG_QUALITIES) {
    const jpeg = opaque.get_bytes_jpeg(quality);
    yield { mediaType: 'image/jpeg', file: Buffer.concat([jpeg.subarray(0, 2), exifSegment(), jpeg.subarray(2)]) };
  }
}

function smallEnough() {
  for (const { mediaType, file } of encodings()) {
    if (file.length <= bytes) return { mediaType, data: file.toString('base64') };
  }
  return undefined;
}

parentPort?.postMessage(smallEnough());

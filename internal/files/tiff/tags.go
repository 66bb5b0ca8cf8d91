package tiff

// A tag names a field of a TIFF directory.
type tag uint16

const (
	tagSubfileType     tag = 254
	tagWidth           tag = 256
	tagHeight          tag = 257
	tagBitsPerSample   tag = 258
	tagCompression     tag = 259
	tagPhotometric     tag = 262
	tagFillOrder       tag = 266
	tagDescription     tag = 270
	tagStripOffsets    tag = 273
	tagSamplesPerPixel tag = 277
	tagRowsPerStrip    tag = 278
	tagStripByteCounts tag = 279
	tagPlanar          tag = 284
	tagFaxOptions      tag = 292
	tagSoftware        tag = 305
	tagPredictor       tag = 317
	tagColorMap        tag = 320
	tagTileWidth       tag = 322
	tagTileHeight      tag = 323
	tagTileOffsets     tag = 324
	tagTileByteCounts  tag = 325
	tagExtraSamples    tag = 338
	tagSampleFormat    tag = 339
	tagJPEGTables      tag = 347
	tagImageDepth      tag = 32997
	tagMetaMorphPlanes tag = 33629 // has one value for each plane
	tagNoData          tag = 42113
)

// Bits of tagSubfileType.
const (
	subfileThumbnail = 1
	subfileMask      = 4
)

// Values of tagPhotometric.
const (
	whiteIsZero = 0
	blackIsZero = 1
	rgb         = 2
	paletted    = 3
	separated   = 5
	yCbCr       = 6
	bayerMosaic = 32803
	linearRaw   = 34892
)

// Values of tagPredictor.
const (
	noPredictor         = 1
	horizontalPredictor = 2
	floatPredictor      = 3
)

// Values of tagCompression that need more than a table entry.
const (
	uncompressed    = 1
	faxGroup3       = 3
	faxGroup4       = 4
	jpegCompression = 7
)

// Values of other tags.
const (
	separatePlanes    = 2 // tagPlanar
	lowestBitFirst    = 2 // tagFillOrder
	unassociatedAlpha = 2 // tagExtraSamples
)

// sampleKinds maps the values of tagSampleFormat to kinds of element.
var sampleKinds = map[int]byte{1: 'u', 2: 'i', 3: 'f', 4: 'u', 6: 'c'}

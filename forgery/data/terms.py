"""Who made each known source of training pictures, and on what terms it is offered."""

TERMS = {
    "bsds500": "BSDS500, Arbelaez, Maire, Fowlkes and Malik 2011; research and education",
    "camera": "metadata-extractor-images, PolyU real-world noisy images, Sceaux Castle (openMVG), "
    "Monstree (AliceVision) and CartridgeOCR; each repository's terms, taken as research only",
    "clothing-co-parsing": "Yang, Luo and Lin 2014; taken as research only",
    "coco": "COCO, Lin et al. 2014; annotations CC BY 4.0, photos under their Flickr licences",
    "ecssd": "ECSSD, Shi, Yan, Xu and Jia 2016; research",
    "groceries": "Grocery Store Dataset, Klasson, Zhang and Kjellstrom 2019; its repository's terms",
    "hard-negatives": "those photos of the other collections that an earlier stage suspected most",
    "imagenet-samples": "one photo of each ImageNet class, Deng et al. 2009; non-commercial research",
    "lossless": "CID22 (Cloudinary), CLIC 2025 and the Kodak suite; each set's terms",
    "oxford-pets": "Oxford-IIIT Pets, Parkhi, Vedaldi, Zisserman and Jawahar 2012; CC BY-SA 4.0",
    "test-charts": "digicam_corpus by thorsted; its repository's terms",
    "casia1": "CASIA v1, Dong, Wang and Tan 2013, masks by Pham et al. 2019; research",
    "casia2": "CASIA v2, Dong, Wang and Tan 2013, masks by Pham et al. 2019; research",
    "nist16": "NIST Nimble Challenge 2016; NIST's data agreement",
    "coverage": "COVERAGE, Wen et al. 2016; non-commercial",
    "columbia": "Columbia uncompressed splicing set, Hsu and Chang 2006; research",
    "imd2020": "IMD2020, Novozamsky, Mahdian and Saic 2020; research",
}

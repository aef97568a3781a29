export const getStaticProps = () => ({ props: { text: 'PAID-prerendered' } });
export default ({ text }) => <p>{text}</p>;
